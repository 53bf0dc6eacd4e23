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
    bool with_command = true;  ///< It and its libraries take some 10 MiB of the guest's memory.
    int memory_mib = 256;
    std::string vmm = "emulated";  ///< As the rig's `--vmm`. Only the vmm suite may change it.
    std::string jail = {};         ///< The id under Firecracker's jailer.
    std::string snapshot = {};     ///< Restores this folder, in place of a boot.
    Words rig_options = {};

    /// Boots an initramfs of the agent alone, with no shell before it. `files` then go to the rig's
    /// `--root`, and `command` is unused.
    bool agent_alone = false;
    Words wrapper = {};  ///< A command that is to execute the rig.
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

  /// A connection to an agent's port, on which nothing has been said.
  ScriptedPeer dial(int port = 1024);

  /// The output of a script, which must succeed.
  std::string sh(const std::string& script);

  /// Runs the command here, against the guest.
  Program::Result bellhop(Words words, std::chrono::milliseconds max_wait = 1min);

  /// Starts a script, and returns once it has written something.
  Process begin(const std::string& script);

  /// Makes PID 1 fault.
  void crash_agent();

  void pause() { tell_rig("pause"); }
  void resume() { tell_rig("resume"); }

  /// Of a paused guest. Under emulation it saves nothing, and only resets vsock once it resumes.
  void snapshot(const std::string& folder = {});

  /// Pauses, takes a snapshot, and resumes.
  void reset_connections();

  /// The guest's clocks run on meanwhile, as they do in a pause under some VMMs.
  void stop_vmm_process() { tell_rig("sigstop"); }
  void continue_vmm_process() { tell_rig("sigcont"); }

  /// Waits for the VM to end, which must be without a panic, and gives its console.
  std::string last_words();

  const std::string& vmm_socket() const { return vmm_socket_; }
  std::string address(int port = 1024) const;

  Loop loop;

 private:
  void tell_rig(const std::string& request);

  Folder folder_;
  bool is_emulated_;
  std::string vmm_socket_;
  std::optional<unsigned> cid_;  // Only under QEMU on KVM, which has no such socket.
  Program rig_;
  std::optional<Agent> agent_;
};

}  // namespace bellhop::test
