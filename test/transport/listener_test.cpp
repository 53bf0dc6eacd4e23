#include "harness/scripted.hpp"

#include <bellhop/listener.hpp>

namespace bellhop::test {
namespace {

struct SocketPlace {
  Error refusal() const {
    return failure_of([&] { return Listener(path); });
  }

  Loop loop;
  Folder folder;
  std::string path = folder / "a.sock";
};

TEST_CASE_FIXTURE(SocketPlace, "a socket is private, and goes with its listener") {
  {
    const Listener listener(path);
    CHECK(std::filesystem::status(path).permissions() == std::filesystem::perms(0600));
  }
  CHECK(folder.names().empty());
}

TEST_CASE_FIXTURE(SocketPlace, "a stale socket is replaced") {
  asio::local::stream_protocol::acceptor(loop.executor(), path).close();
  REQUIRE(folder.names() == "a.sock");
  const Listener listener(path);
  CHECK_NOTHROW(ScriptedPeer::dial(loop, path));
}

TEST_CASE_FIXTURE(SocketPlace, "a live socket is left alone") {
  const Listener first(path);
  CHECK(refusal().message() == Contains("another server is listening"));
  CHECK_NOTHROW(ScriptedPeer::dial(loop, path));
}

TEST_CASE_FIXTURE(SocketPlace, "another kind of file is left alone") {
  folder.write("a.sock", "precious");
  CHECK(refusal().message() == Contains("is not a socket"));
  CHECK(folder.read("a.sock") == "precious");
}

TEST_CASE_FIXTURE(SocketPlace, "a listener does not remove its successor's socket") {
  std::optional<Listener> first(path);
  std::filesystem::remove(path);
  const Listener second(path);
  first.reset();
  CHECK(folder.names() == "a.sock");
}

TEST_CASE_FIXTURE(SocketPlace, "an address to dial cannot be listened on") {
  path = "firecracker:" + path + ":52";
  CHECK(refusal().message() == Contains("is an address to dial"));
}

}  // namespace
}  // namespace bellhop::test
