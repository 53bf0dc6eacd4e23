#include "vm/guest.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

Words rig_command(const Guest::Image& image, const Folder& folder) {
  Words files = image.files;
  files.emplace_back(BELLHOP_AGENT ":/bellhop-agent");
  files.emplace_back(BELLHOP_AGENT ".sha256:/bellhop-agent.sha256");
  if (image.start != "bare") files.emplace_back(BELLHOP_COMMAND ":/bin/bellhop");

  Words words = {"python3",
                 "-B",
                 BELLHOP_SOURCE ""s + "/tools/microvm/boot.py",
                 "--dir=" + folder.path(),
                 "--start=" + image.start,
                 "--memory=" + std::to_string(image.memory_mib),
                 "--append=" + image.kernel_words};
  for (const std::string& file : files) words.push_back("--file=" + file);
  if (image.with_sshd) words.emplace_back("--sshd");
  words.emplace_back("--");
  words.insert(words.end(), image.command.begin(), image.command.end());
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

Guest::Guest(const Image& image) : rig_(rig_command(image, folder_)) {}

Guest::~Guest() {
  rig_.signal(SIGTERM);
  const std::string complaint = rig_.running() ? rig_.wait().err : "";
  if (std::uncaught_exceptions() > 0) MESSAGE(complaint, folder_.read("console.log"));
}

Agent Guest::connect_with(ConnectOptions options) {
  return loop.wait(connect(address(), options.timeout(55s)));
}

const Agent& Guest::agent() {
  if (!agent_) agent_ = connect_with(ConnectOptions().key(image_key()));
  return *agent_;
}

ScriptedPeer Guest::dial() {
  agent();
  ScriptedPeer peer = ScriptedPeer::dial(loop, vmm_socket());
  peer.write("CONNECT 1024\n");
  REQUIRE(peer.read().starts_with("OK "));
  return peer;
}

std::string Guest::sh(const std::string& script) {
  const ExecResult result = loop.wait(agent().exec(Command::shell(script)));
  CHECK_MESSAGE(result.ok(), script, ": ", result.out, result.err);
  return result.out.str();
}

Process Guest::begin(const std::string& script) {
  Process process = loop.wait(agent().spawn(Command::shell(script).open_stdin()));
  REQUIRE(loop.wait(process.read()));
  return process;
}

void Guest::reset_connections() { rig_.signal(SIGUSR1); }

std::string Guest::last_words() {
  const Program::Result result = rig_.wait();
  const std::string console = folder_.read("console.log");
  CHECK_MESSAGE(result.status == 0, result.err, console);
  return console;
}

void Guest::tell_qemu(const std::string& command) {
  ScriptedPeer monitor = ScriptedPeer::dial(loop, folder_ / "qmp.sock");
  for (const std::string& name : {"qmp_capabilities"s, command}) {
    monitor.write(R"({"execute":")" + name + R"("})");
    for (std::string said; said.find(R"("return")") == std::string::npos;) {
      const std::string more = monitor.read();
      REQUIRE_FALSE(more.empty());
      said += more;
    }
  }
}

}  // namespace bellhop::test
