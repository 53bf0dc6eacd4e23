#include "harness/program.hpp"
#include "harness/scripted.hpp"

namespace bellhop::test {
namespace {

TEST_CASE("status tells the truth") {
  RunningAgent guest({"--max-calls", "7"});
  guest.loop.failure(guest.agent.call("fs.stat"));
  const StatusReport status = guest.loop.wait(guest.agent.status());
  CHECK(status.name == "bellhop-agent");
  CHECK(status.protocol == 1);
  CHECK(status.pid == guest.program.pid());
  CHECK(std::filesystem::equivalent(status.exe_path.str(), BELLHOP_AGENT));
  CHECK(status.limits.at("max_calls") == 7);
  CHECK(status.client.pid == ::getpid());
  CHECK(status.boot_id.size() == 36);
  CHECK(to_json(status.counters) == R"({"connections":1,"calls_in_flight":1,"calls_total":3,
                                        "errors_total":1,"jobs":0})"_json);
  CHECK(status.build_fingerprint == output_of({"sha256sum", BELLHOP_AGENT}).substr(0, 64));
  CHECK(status.build_identity_status == BuildIdentity::verified);
  CHECK(std::ranges::count(status.transports.enabled, "vsock") == BELLHOP_VSOCK);
  CHECK(std::ranges::count(status.transports.refused, "vsock") == 1 - BELLHOP_VSOCK);
  CHECK(to_json(status.listeners->at(0)) ==
        params("address", "unix:" + guest.socket, "socket_activation", false, "mode", 0600,  //
               "peer_auth", "same-uid-or-listen-gid", "key_required", false,                 //
               "warnings", json::array(), "auto_selected", false));
  CHECK(status.machine->load->size() == 3);
  CHECK(guest.loop.wait(guest.agent.version()).methods == status.methods);
}

TEST_CASE("free space is that of the root") {
  RunningAgent guest({"--root", "/proc"});
  CHECK(guest.loop.wait(guest.agent.status()).machine->disk_free_bytes == 0);
}

TEST_CASE_FIXTURE(RunningAgent, "the binary is not hashed until a report is asked for") {
  const auto bytes_read = [&] {
    const std::string io = output_of({"cat", "/proc/" + std::to_string(program.pid()) + "/io"});
    return std::stoull(io.substr(io.find(' ')));
  };
  const std::uintmax_t size = std::filesystem::file_size(BELLHOP_AGENT);
  loop.wait(agent.ping());
  const auto at_first = bytes_read();
  CHECK(at_first < size);

  ScriptedPeer peer = ScriptedPeer::dial(loop, socket);
  std::string burst;
  for (int id = 0; id < 50; ++id) burst += to_wire(request(id, "status"));
  peer.write(burst + to_wire(request("ping", "ping")));
  CHECK(peer.receive().at("id") == "ping");
  for (int id = 0; id < 50; ++id) {
    CHECK(peer.receive().at("result").at("build_identity_status") == "verified");
  }
  CHECK((bytes_read() - at_first) / size == 1);
}

TEST_CASE("the build identity follows the manifest") {
  const Folder prefix;
  std::filesystem::create_directories(prefix / "share/bellhop");
  std::filesystem::create_directories(prefix / "bin");
  std::filesystem::copy_file(BELLHOP_AGENT, prefix / "bin/init");
  const Program program({prefix / "bin/init", "--listen", prefix / "a.sock"});
  Loop loop;
  const Agent agent = loop.wait(connect(prefix / "a.sock"));
  const auto identity = [&] {
    return loop.wait(agent.call("version")).at("build_identity_status");
  };
  const auto with = [&](const std::string& manifest) {
    prefix.write("share/bellhop/bellhop-agent.sha256", manifest);
    return identity();
  };
  const std::string digest = output_of({"sha256sum", BELLHOP_AGENT}).substr(0, 64);
  const std::string another = std::string(64, 'A') + "  bellhop\n";

  CHECK(identity() == "not_found");
  CHECK(with("") == "metadata_invalid");
  CHECK(with(digest.substr(1) + "  bellhop-agent\n") == "metadata_invalid");
  CHECK(with(another) == "fingerprint_mismatch");
  CHECK(with("\xEF\xBB\xBF" + another + digest + " *bellhop-agent\r\n") == "verified");

  std::filesystem::remove(prefix / "bin/init");
  CHECK(identity() == "verified");
  output_of({"mkfifo", prefix / "bin/bellhop-agent.sha256"});
  CHECK(identity() == "metadata_unreadable");
}

}  // namespace
}  // namespace bellhop::test
