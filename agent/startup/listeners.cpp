#include "startup/listeners.hpp"

#include "os/directory.hpp"
#include "os/posix.hpp"
#include "startup/systemd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace bellhop::agent {
namespace {

Address make_standard_address() {
  Address address = Address::standard();
  make_directories(std::filesystem::path(address.path()).parent_path());
  return address;
}

/// Runs `step`. If it refuses a listener that has no keys, the error names the flags that give
/// them.
template <class Step>
auto naming_flags(Step step) try {
  return step();
} catch (const Error& error) {
  if (error.field() != "no_auth") throw;
  throw Error(error.errc(),
              error.message() + "; it needs authorized-key, authorized-keys or no-auth");
}

}  // namespace

void check_can_listen(const Address& address, const ListenOptions& access) {
  naming_flags([&] { Listener::check(address, access); });
}

Listeners open_listeners(const std::vector<Address>& addresses, const ListenOptions& access) {
  Listeners listeners;
  const int inherited = systemd::count_sockets();
  for (int index = 0; index < inherited; ++index) {
    listeners.open.push_back(
        naming_flags([&] { return Listener::adopt(systemd::first_socket + index, access); }));
  }
  for (const Address& address : addresses) listeners.open.emplace_back(address, access);

  listeners.auto_selected = listeners.open.empty();
  if (listeners.auto_selected) listeners.open.emplace_back(make_standard_address(), access);
  return listeners;
}

std::string journal_directory(const std::vector<Listener>& listeners) {
  // The least, since systemd may pass its sockets in any order.
  const Address address = std::ranges::min_element(listeners, {}, [](const Listener& each) {
                            return each.address().str();
                          })->address();
  if (address.kind() == Address::Kind::unix_socket) return address.path() + ".jobs";
  return fmt::format("{}vsock-{}.jobs", split_path(Address::standard().path()).parent,
                     address.port());
}

Listeners inherit_listeners(const Handover& handover, const ListenOptions& access) {
  for (const std::string& address : handover.vsock_addresses) check_can_listen(address, access);

  Listeners listeners{{}, handover.auto_selected};
  for (const InheritedListener& inherited : handover.listeners) {
    listeners.open.push_back(Listener::inherit(inherited, access));
  }
  return listeners;
}

}  // namespace bellhop::agent
