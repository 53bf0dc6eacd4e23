#pragma once

#include "harness/files.hpp"

#include <fmt/format.h>

namespace bellhop::test {

/// An agent that is confined to `root`, and a folder for the host's side of a push or a pull.
struct Transfers : Files {
  using Files::Files;

  TransferReport push(const std::string& local, const Bytes& remote,
                      const TransferOptions& options = TransferOptions()) {
    return loop.wait(agent.push(host / local, remote, options));
  }
  TransferReport pull(const Bytes& remote, const std::string& local,
                      const TransferOptions& options = TransferOptions()) {
    return loop.wait(agent.pull(remote, host / local, options));
  }

  /// Runs a script in `host`, where `$guest` is the agent's root.
  void sh(const std::string& script) const {
    output_of({"sh", "-ec", "cd \"$0\"; guest=$1; " + script, host.path(), root.path()});
  }

  void plant_tree() const {
    host.write("tree/caf\xe9/line\nbreak", "odd");
    host.write("tree/large", noise((1 << 20) + 1));
    for (const std::size_t size : {0U, 65'535U, 65'536U, 65'537U}) {
      host.write(fmt::format("tree/sizes/{}", size), noise(size));
    }
    host.write("tree/sealed/inner/file", "read-only");
    sh("cd tree; mkdir -m 1777 empty; ln -s /no/such dangling; ln -s sealed link; chmod 751 large; "
       "touch -h -d @-1.5 link; touch -d @1000.000000001 large sizes; chmod -R a-w sealed");
  }

  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  ~Transfers() { sh("chmod -R u+rwx . $guest"); }

  Folder host;
};

inline std::string reasons_in(const TransferReport& report) {
  std::string text;
  for (const Skipped& skipped : report.skipped) {
    text += fmt::format("{} {}; ", std::filesystem::path(skipped.path.str()).filename().native(),
                        boost::describe::enum_to_string(skipped.reason, ""));
  }
  return text;
}

/// The same, for a test that holds for a push as for a pull. It goes one way for each subcase.
struct EitherWay : Transfers {
  EitherWay() {
    SUBCASE("push") {}
    SUBCASE("pull") { is_pull = true; }
  }

  const Folder& from() const { return is_pull ? root : host; }
  const Folder& to() const { return is_pull ? host : root; }

  /// Runs a script in `from()`, where `$to` is the other side.
  void at_source(const std::string& script) const {
    output_of({"sh", "-ec", "cd \"$0\"; to=$1; " + script, from().path(), to().path()});
  }

  /// The paths start at `from()` and at `to()`.
  asio::awaitable<TransferReport> start_copy(const Agent& through, const std::string& source,
                                             const std::string& destination,
                                             const TransferOptions& options) const {
    return is_pull ? through.pull("/" + source, host / destination, options)
                   : through.push(host / source, "/" + destination, options);
  }

  TransferReport copy(const std::string& source, const std::string& destination,
                      const TransferOptions& options = TransferOptions()) {
    return loop.wait(start_copy(agent, source, destination, options));
  }

  Error failure_of_copy(const std::string& source, const std::string& destination,
                        const TransferOptions& options = TransferOptions()) {
    return loop.failure(start_copy(agent, source, destination, options));
  }

  bool is_pull = false;
};

inline std::string counts_in(const TransferReport& report) {
  return fmt::format("{} copied, {} bytes, {} unchanged, {} deleted",
                     report.files + report.links + report.special_files, report.bytes,
                     report.unchanged, report.deleted);
}

}  // namespace bellhop::test
