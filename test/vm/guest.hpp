#pragma once

#include "harness/program.hpp"
#include "harness/scripted.hpp"

namespace bellhop::test {

/// The key that every guest here is booted with.
const PrivateKey& image_key();

/// The agent's flags for port 1024 with that key, and then `more`.
std::string keyed(const std::string& more = {});

/// A real microVM, from tools/microvm, with the agent at /bellhop-agent and the command at
/// /bin/bellhop. If a test fails by an exception, the console is shown.
class Guest {
 public:
  struct Image {
    std::string start = "pid1";  ///< As the rig's `--start`.
    std::string kernel_words = "-- " + keyed();
    Words command = {"/bellhop-agent"};
    Words files = {};  ///< Each "HOST:GUEST".
    bool with_sshd = false;
    int memory_mib = 256;
  };

  /// An image whose PID 1 starts as this shell script.
  static Image running(const std::string& script, const std::string& kernel_words = {});

  Guest();
  explicit Guest(const Image& image);
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;
  ~Guest();

  /// Waits for the boot.
  Agent connect_with(ConnectOptions options);

  /// With the image's key.
  const Agent& agent();

  /// A connection to the agent's port, on which nothing has been said.
  ScriptedPeer dial();

  /// The output of a script, which must succeed.
  std::string sh(const std::string& script);

  /// Starts a script, and returns once it has written something.
  Process begin(const std::string& script);

  /// As a restore does.
  void reset_connections();
  void pause() { tell_qemu("stop"); }
  void resume() { tell_qemu("cont"); }

  /// Waits for the VM to end, which must be without a panic, and gives its console.
  std::string last_words();

  std::string vmm_socket() const { return folder_ / "vsock.sock"; }
  std::string address(int port = 1024) const {
    return "firecracker:" + vmm_socket() + ":" + std::to_string(port);
  }

  Loop loop;

 private:
  void tell_qemu(const std::string& command);

  Folder folder_;
  Program rig_;
  std::optional<Agent> agent_;
};

}  // namespace bellhop::test
