#include "harness/foreign_host.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>

#include <fstream>

namespace bellhop::test {
namespace {

using std::filesystem::directory_iterator;
using std::filesystem::path;

/// Without indentation or blank lines, so that a sample may be the middle of a function.
Words bare_lines(const path& file) {
  Words lines;
  std::ifstream text(file);
  for (std::string line; std::getline(text >> std::ws, line);) lines.push_back(line);
  return lines;
}

std::vector<Words> samples_in(const path& page) {
  std::vector<Words> samples;
  bool inside = false;
  for (const std::string& line : bare_lines(page)) {
    if (line.starts_with("```")) {
      inside = line == "```cpp" || line == "```python";
      if (inside) samples.emplace_back();
    } else if (inside) {
      samples.back().push_back(line);
    }
  }
  return samples;
}

std::string run_example(const std::string& name, Words arguments) {
  arguments.insert(arguments.begin(), path(BELLHOP_EXAMPLES) / name);
  return output_of(arguments);
}

TEST_CASE("every sample in the manual is part of an example") {
  const path source = BELLHOP_SOURCE;
  Words examples;
  for (const auto& file : directory_iterator(source / "docs/examples")) {
    std::ranges::copy(bare_lines(file), std::back_inserter(examples));
  }
  std::vector<path> pages = {source / "README.md"};
  for (const auto& file : directory_iterator(source / "docs")) {
    if (file.path().extension() == ".md") pages.push_back(file);
  }

  REQUIRE_FALSE(samples_in(pages.front()).empty());
  for (const path& page : pages) {
    for (const Words& sample : samples_in(page)) {
      INFO(page.string(), ": ", sample.front());
      CHECK_FALSE(std::ranges::search(examples, sample).empty());
    }
  }
}

TEST_CASE_FIXTURE(RunningAgent, "the README's program runs") {
  CHECK(run_example("first", {socket}) ==
        "{\"ready\":true}\n" + Program({"uname", "-a"}).wait().out);
}

TEST_CASE_FIXTURE(RunningAgent, "the tour runs") {
  const std::string output = run_example("tour", {socket, home.path()});
  CHECK(output == Contains("names in / and runs on Linux\n"));
  CHECK(output == Contains("/ is a \"dir\"\n"));
  CHECK(output == Contains("apple\npear\nsort exited with 0\n"));
  CHECK(output == Contains("snapshot\n1\n2\n3\n"));
  CHECK(output == Contains("hello from the host\n"));
  CHECK(output == Contains("as if it were an image\npassed\n"));
  CHECK(output == Contains("run no-such-program: no such file or directory\n"));
  CHECK(home.read("notes/first.txt") == "hello from the host\n");
}

TEST_CASE_FIXTURE(RunningAgent, "the fetch runs") {
  asio::ip::tcp::acceptor server(loop.executor(), {asio::ip::address_v4::loopback(), 0});
  Program fetch(
      {BELLHOP_EXAMPLES "/fetch", socket, std::to_string(server.local_endpoint().port())});
  asio::ip::tcp::socket peer(loop.executor());
  loop.wait(server.async_accept(peer, asio::use_awaitable));
  std::string request;
  boost::system::error_code end;
  asio::read(peer, asio::dynamic_buffer(request), end);
  peer.send(asio::buffer("for " + request));
  peer.close();
  CHECK(fetch.wait().out == "for GET / HTTP/1.0\r\n\r\n");
}

TEST_CASE_FIXTURE(RunningAgent, "the build runs") {
  const Folder host;
  host.write("project/main", "source");
  host.write("project/.git/HEAD", "");
  const std::string user = std::to_string(::geteuid()) + ":" + std::to_string(::getegid());
  const std::string script = "mkdir out; ls -A >out/seen";
  CHECK(run_example("build", {socket, user, host / "project", home.path(), script}) ==
        Contains("made " + (home / "project/out") + "\n"));
  CHECK(host.read("project/out/seen") == "main\nout\n");
}

TEST_CASE("a server of one's own runs") {
  const Folder folder;
  CHECK(run_example("own_server", {folder / "a.sock"}) == "Hello, world!!!\nBellhop\n");
  CHECK(folder.names().empty());
}

TEST_CASE("an agent of one's own answers its typed host, the command, and a t host") {
  RunningAgent own({}, {BELLHOP_EXAMPLES "/own_agent"});
  CHECK(run_example("own_host", {own.socket}) == "1 held:\n225\n");

  ForeignHost host(own);
  CHECK(host.ask(t("hello")).at("caps") == R"(["file", "hid"])"_json);
  CHECK(host.ask(t("hid", params("page", 7, "usage", 4, "down", true))) ==
        t("ok", params("held", 2)));
  CHECK(host.ask(t("hid", params("page", 12, "usage", 64))).at("code") == "x.no_device");

  const auto call = [&](const std::string& method, const std::string& given) {
    return output_of({BELLHOP_COMMAND, "-c", own.socket, "call", method, given});
  };
  CHECK(call("x.hid", R"({"page": 7, "usage": 225, "down": false})") == "{\"held\":1}\n");
  CHECK(call("x.held", "{}") == "4\n");
}

TEST_CASE_FIXTURE(RunningAgent, "the Python host runs" * needs("python3")) {
  CHECK(output_of({"python3", BELLHOP_SOURCE "/docs/examples/host.py", socket}) ==
        "{'ready': True}\nLinux\n");
}

}  // namespace
}  // namespace bellhop::test
