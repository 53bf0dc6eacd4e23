#include "vm/guest.hpp"

#include "os/posix.hpp"

#include <unistd.h>

#include <csignal>

namespace bellhop::test {
namespace {

/// One that no other guest of this machine is likely to have.
unsigned next_cid() {
  static unsigned next = static_cast<unsigned>(::getpid()) << 8U;
  return next++;
}

std::string socket_of(const Guest::Image& image, const Folder& folder) {
  if (image.jail.empty()) return folder / "vsock.sock";
  const auto program = std::filesystem::canonical(environment_variable("BELLHOP_FIRECRACKER"));
  return folder / (program.filename() / image.jail / "root/vsock.sock").string();
}

Words rig_command(const Guest::Image& image, const Folder& folder, std::optional<unsigned> cid) {
  Words words = image.wrapper;
  words.insert(words.end(), {"python3", "-B", BELLHOP_SOURCE ""s + "/tools/microvm/boot.py",
                             "--dir=" + folder.path(), "--vmm=" + image.vmm});
  words.insert(words.end(), image.rig_options.begin(), image.rig_options.end());
  if (cid) words.push_back("--cid=" + std::to_string(*cid));
  if (!image.jail.empty()) words.push_back("--jail=" + image.jail);
  if (!image.snapshot.empty()) {
    words.push_back("--restore=" + image.snapshot);
    return words;
  }

  Words files = image.files;
  if (image.agent_alone) {
    const Folder empty;
    output_of({BELLHOP_SOURCE ""s + "/tools/initramfs", "--agent", BELLHOP_AGENT, empty.path(),
               folder / "agent.cpio"});
    words.push_back("--initramfs=" + (folder / "agent.cpio"));
  } else {
    files.emplace_back(BELLHOP_AGENT ":/bellhop-agent");
    files.emplace_back(BELLHOP_AGENT ".sha256:/bellhop-agent.sha256");
    if (image.with_command && image.start != "bare" && image.vmm == "emulated") {
      files.emplace_back(BELLHOP_COMMAND ":/bin/bellhop");
    }
  }
  for (const std::string& file : files) words.push_back("--file=" + file);
  if (image.with_sshd) words.emplace_back("--sshd");
  words.insert(words.end(),
               {"--start=" + image.start, "--memory=" + std::to_string(image.memory_mib),
                "--append=" + image.kernel_words, "--"});
  if (!image.agent_alone) words.insert(words.end(), image.command.begin(), image.command.end());
  return words;
}

}  // namespace

const PrivateKey& image_key() {
  static const PrivateKey key = PrivateKey::generate();
  return key;
}

std::string keyed(const std::string& more) {
  return "--listen vsock:1024 --authorized-key " + image_key().public_key().word() + " " + more;
}

Guest::Image Guest::running(const std::string& script, const std::string& kernel_words) {
  return {.kernel_words = kernel_words, .command = {"/bin/sh", "-c", script}};
}

Guest::Guest() : Guest(Image()) {}

Guest::Guest(const Image& image)
    : is_emulated_(image.vmm == "emulated"),
      vmm_socket_(socket_of(image, folder_)),
      cid_(image.vmm == "qemu" ? std::optional(next_cid()) : std::nullopt),
      rig_(rig_command(image, folder_, cid_)) {}

Guest::~Guest() {
  rig_.signal(SIGTERM);
  const std::string complaint = rig_.running() ? rig_.wait().err : "";
  if (std::uncaught_exceptions() > 0) MESSAGE(complaint, folder_.read("console.log"));
}

std::string Guest::address(int port) const {
  if (cid_) return fmt::format("vsock:{}:{}", *cid_, port);
  return fmt::format("firecracker:{}:{}", vmm_socket_, port);
}

Agent Guest::connect_with(ConnectOptions options) {
  // A nested boot can outlast the minute that one wait may take.
  for (int tries_left = is_emulated_ ? 0 : 2;; --tries_left) {
    try {
      return loop.wait(connect(address(), options.timeout(55s)));
    } catch (const Error& error) {
      if (error.errc() != Errc::unreachable || tries_left == 0) throw;
    }
  }
}

const Agent& Guest::agent() {
  if (!agent_) agent_ = connect_with(ConnectOptions().key(image_key()));
  return *agent_;
}

ScriptedPeer Guest::dial(int port) {
  agent();
  ScriptedPeer peer = ScriptedPeer::dial(loop, vmm_socket());
  peer.write(fmt::format("CONNECT {}\n", port));
  REQUIRE(peer.read().starts_with("OK "));
  return peer;
}

std::string Guest::sh(const std::string& script) {
  const ExecResult result = loop.wait(agent().exec(Command::shell(script)));
  CHECK_MESSAGE(result.ok(), script, ": ", to_json(result));
  return result.out.str();
}

Program::Result Guest::bellhop(Words words, std::chrono::milliseconds max_wait) {
  agent();
  image_key().save(folder_ / "key");
  words.insert(words.begin(), {BELLHOP_COMMAND, "-c", address(), "-k", folder_ / "key"});
  Program::Result result = Program(words).wait(max_wait);
  for (const char* name : {"key", "key.pub"}) std::filesystem::remove(folder_ / name);
  return result;
}

Process Guest::begin(const std::string& script) {
  Process process = loop.wait(agent().spawn(Command::shell(script).open_stdin()));
  REQUIRE(loop.wait(process.read()));
  return process;
}

void Guest::crash_agent() {
  auto wipe_stack = loop.start(agent().exec(Command::shell(
      "set -- $(awk -F'[- ]' '/\\[stack/ {print $1, $2}' /proc/1/maps); dd if=/dev/zero "
      "of=/proc/1/mem conv=notrunc bs=4096 seek=$((0x$1 / 4096)) count=$(((0x$2 - 0x$1) / "
      "4096))")));
  wipe_stack.failure();
}

void Guest::snapshot(const std::string& folder) {
  tell_rig("snapshot " + (folder.empty() ? folder_ / "snapshot" : folder));
}

void Guest::reset_connections() {
  pause();
  snapshot();
  resume();
}

std::string Guest::last_words() {
  const Program::Result result = rig_.wait();
  const std::string console = folder_.read("console.log");
  CHECK_MESSAGE(result.status == 0, result.err, console);
  return console;
}

void Guest::tell_rig(const std::string& request) {
  ScriptedPeer rig = ScriptedPeer::dial(loop, folder_ / "control.sock");
  rig.write(request + "\n");
  REQUIRE(rig.read_all() == "ok\n");
}

}  // namespace bellhop::test
