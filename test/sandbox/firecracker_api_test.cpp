#include "library/sandbox/vmm/firecracker_api.hpp"

#include "harness/folder.hpp"
#include "harness/loop.hpp"
#include "library/sandbox/state/locked_directory.hpp"
#include "support/words.hpp"

#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>

namespace bellhop::test {
namespace {

/// The socket of a Firecracker, whose answers the test chooses.
struct FakeFirecracker {
  FakeFirecracker() {
    sandbox::make_private_directory(directory.path() / "vm");
    const auto connect = [&]() -> asio::awaitable<void> {
      api = co_await sandbox::FirecrackerApi::connect(directory.path());
    };
    auto connecting = loop.start(connect());
    CHECK_FALSE(connecting.done());
    asio::local::stream_protocol::acceptor acceptor(loop.executor(),
                                                    (directory.path() / "vm/api.sock").native());
    connecting.get();
    acceptor.accept(peer);
  }

  /// Gives the next request, as its method, its target and its body.
  std::string answer(const std::string& status = "204 No Content", const std::string& body = "") {
    std::string text;
    const std::size_t header_size = loop.wait(
        asio::async_read_until(peer, asio::dynamic_buffer(text), "\r\n\r\n", asio::use_awaitable));
    const std::size_t length = text.find("Content-Length: ");
    const std::size_t size =
        header_size + (length < header_size ? std::stoul(text.substr(length + 16)) : 0);
    asio::read(peer, asio::dynamic_buffer(text), asio::transfer_exactly(size - text.size()));
    peer.send(asio::buffer("HTTP/1.1 " + status + "\r\nContent-Length: " +
                           std::to_string(body.size()) + "\r\n\r\n" + body));
    return text.substr(0, text.find("HTTP/1.1")) + text.substr(header_size);
  }

  Folder folder;
  sandbox::LockedDirectory directory = sandbox::LockedDirectory::create(folder.path());
  Loop loop;
  asio::local::stream_protocol::socket peer{loop.executor()};
  std::optional<sandbox::FirecrackerApi> api;
};

TEST_CASE_FIXTURE(FakeFirecracker,
                  "a boot shares the image read-only, and has no card unless asked") {
  auto booting = loop.start(api->boot({256, 2, std::nullopt, false, "-- --flag"}));
  CHECK(answer() == R"(PUT /machine-config {"vcpu_count":2,"mem_size_mib":256})");
  CHECK(answer() == Contains(R"( -- --flag"})"));
  CHECK(answer() ==
        Contains(R"("path_on_host":"image","is_root_device":false,"is_read_only":true})"));
  CHECK(answer() ==
        Contains(R"("path_on_host":"disk","is_root_device":false,"is_read_only":false})"));
  CHECK(answer() == R"(PUT /vsock {"guest_cid":3,"uds_path":"vsock.sock"})");
  CHECK(answer() == R"(PUT /actions {"action_type":"InstanceStart"})");
  booting.get();
}

TEST_CASE_FIXTURE(FakeFirecracker,
                  "a restore names its tap device, and a refusal gives the reason") {
  auto asking = loop.start(api->version());
  CHECK(answer("200 OK", R"({"firecracker_version": "1.15.1"})") == "GET /version ");
  CHECK(asking.get() == "1.15.1");

  auto restoring = loop.start(api->restore("tap\"0"));
  CHECK(
      answer("400 Bad Request", R"({"fault_message": "no luck"})") ==
      R"(PUT /snapshot/load {"snapshot_path":"state","mem_backend":{"backend_type":"File","backend_path":"memory"},)"
      R"("resume_vm":true,"network_overrides":[{"iface_id":"eth0","host_dev_name":"tap\"0"}]})");
  CHECK(restoring.failure().message() == "Firecracker refused PUT /snapshot/load: no luck");
}

TEST_CASE_FIXTURE(FakeFirecracker, "a link in the place of a VMM's socket is not followed") {
  std::filesystem::create_symlink(directory.path() / "api.sock",
                                  directory.path() / "vm/vsock.sock");
  auto restoring = loop.start(api->restore(std::nullopt));
  answer();
  CHECK(restoring.failure().message() == "Firecracker's vsock.sock is not a socket");
  CHECK_FALSE(sandbox::is_there(directory.path() / "vsock.sock"));
}

TEST_CASE_FIXTURE(FakeFirecracker, "a Firecracker that dies or floods fails the request") {
  auto resuming = loop.start(api->resume());
  SUBCASE("it dies") { peer.close(); }
  SUBCASE("it floods") { answer("200 OK", std::string(70'000, ' ')); }
  CHECK(resuming.failure().name() == "disconnected");
}

}  // namespace
}  // namespace bellhop::test
