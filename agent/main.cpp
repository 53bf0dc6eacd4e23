#include "exec/launcher.hpp"
#include "exec/methods.hpp"
#include "fs/methods.hpp"
#include "options.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/reaper.hpp"
#include "status/methods.hpp"
#include "support/posix.hpp"

#include <sys/stat.h>

#include <cstdlib>
#include <iostream>

namespace bellhop::agent {
namespace {

constexpr int exit_usage = 2;
constexpr int exit_failure = 3;

Address make_standard_address() {
  Address address = Address::standard();
  const std::string folder = address.path().substr(0, address.path().rfind('/'));
  if (::mkdir(folder.c_str(), 0755) < 0 && errno != EEXIST) throw_errno("create", folder);
  return address;
}

void listen(Server& server, const Options& options, const Log& log) {
  std::vector<Address> addresses = options.listen;
  if (addresses.empty()) addresses.push_back(make_standard_address());

  // All or none, so that a failed start has served nobody and leaves no socket behind.
  std::vector<Listener> listeners;
  listeners.reserve(addresses.size());
  for (const Address& address : addresses) {
    listeners.emplace_back(address, ListenOptions().no_auth(options.no_auth));
  }
  for (Listener& listener : listeners) {
    log(LogLevel::info, "listening on " + listener.address().str());
    server.listen(std::move(listener));
  }
}

void run(const Options& options) {
  const Log log(options.log_level);
  asio::io_context loop(1);
  Lifecycle lifecycle(loop, log);
  Reaper reaper(loop.get_executor());
  exec::Launcher launcher(loop.get_executor(), reaper, options.env, options.max_jobs);

  Registry registry;
  status::add_methods(registry, [&] { return launcher.running(); });
  exec::add_methods(registry, launcher);
  fs::add_methods(registry, options.root);

  Server server(loop.get_executor(), std::move(registry), options.server);
  listen(server, options, log);
  const bool clean = lifecycle.run(server);

  launcher.finish_kills();
  if (!clean) {
    log(LogLevel::warning, "exiting with a call still stuck in the kernel");
    std::_Exit(EXIT_SUCCESS);
  }
}

}  // namespace
}  // namespace bellhop::agent

int main(int argc, char** argv) {
  using namespace bellhop::agent;
  prepare_process();

  std::optional<Options> options;
  try {
    options = parse_options({argv + std::min(argc, 1), argv + argc});
  } catch (const std::exception& error) {
    std::cerr << program_name << ": " << error.what() << "\nTry '" << program_name << " --help'.\n";
    return exit_usage;
  }

  try {
    if (options) run(*options);
  } catch (const std::exception& error) {
    std::cerr << program_name << ": " << error.what() << '\n';
    return exit_failure;
  }
  return EXIT_SUCCESS;
}
