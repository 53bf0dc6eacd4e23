#include "startup/listeners.hpp"

#include "os/directory.hpp"
#include "os/posix.hpp"
#include "rpc/server/backstage.hpp"
#include "startup/systemd.hpp"
#include "support/access.hpp"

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

}  // namespace

Listeners open_listeners(const std::vector<Address>& addresses, const ListenOptions& access) {
  Listeners listeners;
  const int inherited = systemd::count_sockets();
  for (int index = 0; index < inherited; ++index) {
    listeners.open.push_back(Listener::adopt(systemd::first_socket + index, access));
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
  using transport::ListeningSocket;
  for (const std::string& address : handover.vsock_addresses) {
    transport::check_can_listen(Address(address), values_of(access));
  }
  Listeners listeners{{}, handover.auto_selected};
  for (const transport::InheritedListener& bequest : handover.listeners) {
    listeners.open.push_back(
        rpc::Backstage::to_listener(std::make_unique<ListeningSocket>(bequest, values_of(access))));
  }
  return listeners;
}

}  // namespace bellhop::agent
