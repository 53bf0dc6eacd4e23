#include "harness/compat_host.hpp"
#include "harness/files.hpp"

#include <boost/json/serialize.hpp>

#include <sys/resource.h>

#include <csignal>
#include <fstream>

namespace bellhop::test {
namespace {

/// Would be answered, if a payload were taken for messages.
std::string decoys(std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) bytes += frame(R"({"v": 1, "t": "ping", "id": "decoy"})");
  return bytes;
}

struct THost : Files {
  explicit THost(Words flags = {}) : Files(std::move(flags)) {}

  json::value put(const std::string& path, std::string_view bytes, json::object more = {}) {
    more["path"] = path;
    more["size"] = bytes.size();
    return host.ask(t("file_put", std::move(more)), bytes);
  }

  /// Gives the size that is announced.
  std::size_t begin_get(const std::string& path) {
    const json::value reply = host.ask(t("file_get", params("path", path)));
    REQUIRE_MESSAGE(reply.at("t") == "file_data", reply);
    return reply.at("size").to_number<std::size_t>();
  }

  /// The code of an `err`, after which the connection must be in step.
  std::string refusal_in(const json::value& reply) {
    REQUIRE_MESSAGE(reply.at("t") == "err", reply);
    check_in_step();
    return std::string(reply.at("code").as_string());
  }

  void check_in_step() {
    CHECK(host.ask(t("ping", params("id", "next"))) == t("pong", params("id", "next")));
  }

  CompatHost host{*this};
  json::value hello = host.ask(t("hello", params("bin_hash", std::string(64, '0'))));
};

TEST_CASE_FIXTURE(THost, "a t host is greeted, and told the binary's hash") {
  CHECK(hello == R"({"v": 1, "t": "hello", "name": "bellhop-agent", "caps": ["file"]})"_json);
  CHECK(host.ask(t("ping")) == t("pong"));
  CHECK(host.ask(t("version", params("id", "2f"))) ==
        t("version",
          params("id", "2f", "hash", output_of({"sha256sum", BELLHOP_AGENT}).substr(0, 64))));
}

TEST_CASE_FIXTURE(THost, "a t request that fails says why, and leaves the connection open") {
  CHECK(host.ask(t("hid", params("id", "a"))) ==
        t("err", params("id", "a", "msg", "unknown type: hid", "code", "unsupported")));
  CHECK(refusal_in(host.ask(t("exec", params("cmd", "true")))) == "unsupported");
  CHECK(refusal_in(host.ask(t("file_get"))) == "invalid_params");
  CHECK(refusal_in(host.ask(t("file_get", params("path", "/gone")))) == "not_found");
  CHECK(refusal_in(host.ask(t("file_get", params("path", "/")))) == "io");
  CHECK(refusal_in(host.ask(t("file_mkdir", params("path", "/a", "user", "x")))) ==
        "invalid_params");
  CHECK(root.names().empty());
}

TEST_CASE_FIXTURE(THost, "a t message that leaves the framing in doubt ends the connection") {
  json::value message;
  SUBCASE("another version") { message = t("ping", params("v", 2)); }
  SUBCASE("no kind") { message = params("v", 1); }
  SUBCASE("a size below zero") { message = t("file_put", params("path", "/a", "size", -1)); }
  SUBCASE("a size in words") { message = t("update", params("size", "9")); }
  CHECK(host.ask(message).at("t") == "err");
  CHECK(host.receive() == nullptr);
}

TEST_CASE_FIXTURE(THost, "t requests before a broken one get their own replies") {
  host.send(t("file_mkdir", params("path", "/made")),
            frame(R"({"v": 1, "t": "ping"})") + frame(R"({"t": "ping"})"));
  CHECK(host.receive() == t("ok"));
  CHECK(host.receive() == t("pong"));
  CHECK(host.receive().at("code") == "malformed");
  CHECK(host.receive() == nullptr);
}

TEST_CASE_FIXTURE(THost, "t payloads of every size go there and back") {
  for (const std::size_t size : {0U, 1U, 262'144U, 262'145U, 5'000'000U}) {
    INFO(size);
    const std::string bytes = noise(size);
    CHECK(put("/a/b/note", bytes, params("perm", "750")) == t("ok"));
    CHECK(stat("/a/b/note").mode == 0750);
    CHECK(begin_get("/a/b/note") == size);
    CHECK((host.take(size) == bytes));
    check_in_step();
  }
}

TEST_CASE_FIXTURE(THost, "t requests run in turn, however their bytes are cut") {
  std::string bytes;
  const auto add = [&](const json::value& message) { bytes += frame(json::serialize(message)); };
  add(t("file_put", params("path", "/a", "size", 5)));
  bytes += "hello";
  add(t("file_put", params("path", "/a/below", "size", 3)));
  bytes += "no!";
  add(t("file_rename", params("from", "/a", "to", "/b")));
  add(t("file_get", params("path", "/b")));

  std::size_t step = bytes.size();
  SUBCASE("in one piece") {}
  SUBCASE("a byte at a time") { step = 1; }
  for (std::size_t at = 0; at < bytes.size(); at += step) {
    host.peer().write(bytes.substr(at, step));
    loop.wait(agent.ping());  // So that the agent has seen that piece alone.
  }
  CHECK(host.receive() == t("ok"));
  CHECK(host.receive().at("t") == "err");
  CHECK(host.receive() == t("ok"));
  CHECK(host.receive() == t("file_data", params("size", 5)));
  CHECK(host.take(5) == "hello");
}

TEST_CASE_FIXTURE(THost, "a t payload that is refused is read off") {
  root.write("note", "old");
  const std::string payload = decoys(1'000'000);
  const auto sized = [&](std::string_view kind, json::object fields = {}) {
    fields["size"] = payload.size();
    return host.ask(t(kind, std::move(fields)), payload);
  };
  CHECK(refusal_in(put("/note/below", payload)) == "io");
  CHECK(refusal_in(put("/note", payload, params("perm", "rwx"))) == "invalid_params");
  CHECK(refusal_in(sized("file_put")) == "invalid_params");
  CHECK(refusal_in(sized("update")) == "unsupported");
  CHECK(refusal_in(sized("clipboard_set", params("type", "image"))) == "unsupported");
  CHECK(refusal_in(sized("file_put", params("junk", json::array(1'200'000, json::array())))) ==
        "too_large");
  CHECK(root.read("note") == "old");
}

TEST_CASE_FIXTURE(THost, "a t write that fails midway keeps the old file, and the framing") {
  root.write("note", "old");
  const rlimit little{.rlim_cur = 500'000, .rlim_max = 500'000};
  REQUIRE(::prlimit(program.pid(), RLIMIT_FSIZE, &little, nullptr) == 0);
  const json::value reply = put("/note", decoys(3'000'000));
  CHECK(refusal_in(reply) == "io");
  CHECK(reply.at("msg").as_string() == Contains("file too large"));
  CHECK(root.names() == "note");
  CHECK(root.read("note") == "old");
}

TEST_CASE_FIXTURE(THost, "a t host that hangs up inside a payload leaves no file") {
  host.send(t("file_put", params("path", "/new/note", "size", 2'000'000)), noise(1'999'999));
  host.peer().close();
  poll_until([&] { return loop.wait(agent.status()).counters.connections == 1; });
  program.signal(SIGTERM);
  CHECK(program.wait().status == 0);
  CHECK(root.names().empty());
}

TEST_CASE_FIXTURE(THost, "a file that changes size while t sends it is never passed off as whole") {
  const std::string bytes = noise(8 << 20);
  root.write("note", bytes);
  REQUIRE(begin_get("/note") == bytes.size());

  SUBCASE("it grows") {
    std::ofstream(root / "note", std::ios::app) << decoys(1000);
    CHECK((host.take(bytes.size()) == bytes));
    check_in_step();
  }
  SUBCASE("it shrinks") {
    std::filesystem::resize_file(root / "note", 6 << 20);
    host.send(t("ping"));
    const std::string sent = host.take(bytes.size());
    CHECK(sent.size() <= 6 << 20);
    CHECK(bytes.starts_with(sent));
    program.signal(SIGTERM);
    CHECK(program.wait().err == Contains("read /note: it shrank"));
  }
}

TEST_CASE_FIXTURE(RunningAgent, "t announces the true size of a file of the kernel's") {
  const std::string text = output_of({"cat", "/proc/version"});
  CompatHost host(*this);
  CHECK(host.ask(t("file_get", params("path", "/proc/version"))).at("size") == text.size());
  CHECK(host.take(text.size()) == text);
  CHECK(host.ask(t("ping")) == t("pong"));
}

TEST_CASE("a t payload may be many times the memory budget") {
  THost small({"--memory-budget-mib", "4"});
  const std::string bytes = noise(24 << 20);
  CHECK(small.put("/large", bytes) == t("ok"));
  CHECK((small.host.take(small.begin_get("/large")) == bytes));
}

TEST_CASE_FIXTURE(THost, "t lists a folder") {
  write("/top/note", "hello",
        WriteOptions().parents().mode(0640).mtime_ns(1'700'000'000'999'999'999));
  CHECK(host.ask(t("file_mkdir", params("path", "/top/folder/deep"))) == t("ok"));
  link("top/loop", "loop");
  link("top/to-folder", "folder");
  root.write("top/\xff", "");

  const json::array entries =
      host.ask(t("file_list", params("path", "/top"))).at("entries").as_array();
  REQUIRE(entries.size() == 5);
  CHECK(entries[0].at("type") == "dir");
  CHECK(entries[1].at("type") == "link");
  CHECK(entries[1].at("link_target_dir") == false);
  CHECK(entries[2] == R"({"name": "note", "type": "file", "link_target_dir": false, "size": 5,
                          "perm": "640", "mtime": 1700000000})"_json);
  CHECK(entries[3].at("link_target_dir") == true);
  CHECK(entries[4].at("name").at("base64") == "/w==");

  CHECK(host.ask(t("file_delete", params("path", "/top"))) == t("ok"));
  CHECK(root.names().empty());
}

TEST_CASE_FIXTURE(THost, "a t listing spans pages, and is refused where it would fit no frame") {
  // Each of these bytes takes six in JSON.
  const auto add_names = [&](int from, int to) {
    for (; from < to; ++from) root.write(std::to_string(from) + std::string(250, '\1'), "");
  };
  add_names(0, 2000);
  CHECK(host.ask(t("file_list", params("path", "/"))).at("entries").as_array().size() == 2000);
  add_names(2000, 2700);
  CHECK(refusal_in(host.ask(t("file_list", params("path", "/")))) == "too_large");
}

TEST_CASE("t offers no files where the fs group is off") {
  THost bare({"--disable", "fs"});
  CHECK(bare.hello.at("caps") == json::array());
  const json::value reply = bare.put("/note", decoys(1000));
  CHECK(bare.refusal_in(reply) == "unsupported");
  CHECK(reply.at("msg").as_string() == Contains("`file_put` is switched off"));
}

TEST_CASE_FIXTURE(KeyedAgent, "a listener that needs a key tells a t host so, and hangs up") {
  CompatHost host = dial();
  CHECK(host.ask(t("file_put", params("path", home / "note", "size", 2)), "hi").at("code") ==
        "unauthenticated");
  CHECK(host.receive() == nullptr);
  CHECK(home.names() == "agent.sock");
}

TEST_CASE_FIXTURE(THost, "file_rename replaces nothing") {
  root.write("a", "a");
  root.write("b", "b");
  CHECK(host.ask(t("file_rename", params("from", "/a", "to", "/b"))).at("code") ==
        "already_exists");
  CHECK(root.read("a") + root.read("b") == "ab");
}

}  // namespace
}  // namespace bellhop::test
