#include "harness/compat_host.hpp"
#include "harness/manual.hpp"
#include "os/text_file.hpp"
#include "support/words.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <fmt/ranges.h>

#include <set>

namespace bellhop::test {
namespace {

using std::filesystem::path;

/// Without indentation or blank lines, so that a sample may be the middle of a function.
std::string bare(std::string_view text) {
  std::string lines = "\n";
  for (const std::string_view line : lines_of(text)) {
    if (!line.empty()) lines.append(line) += '\n';
  }
  return lines;
}

std::string run_example(const std::string& name, Words arguments) {
  arguments.insert(arguments.begin(), path(BELLHOP_EXAMPLES) / name);
  return output_of(arguments);
}

TEST_CASE("every sample of code is part of an example") {
  std::string examples;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(BELLHOP_SOURCE "/docs/examples")) {
    if (file.is_regular_file()) examples += bare(read_text_file(file.path()));
  }
  REQUIRE_FALSE(samples_in("README.md", "cpp").empty());
  for (const std::string& page : manual_pages()) {
    for (const char* language : {"cpp", "python"}) {
      for (const std::string& sample : samples_in(page, language)) {
        CHECK_MESSAGE(contains(examples, bare(sample)), page, ": ", sample);
      }
    }
  }
}

TEST_CASE("every other sample is one that a test runs") {
  // A page with a new kind of sample needs a test that runs it, and then a line here.
  const std::set<std::string> tested = {
      "README.md sh",               // .ci/run
      "docs/agent.md ini",          // below
      "docs/architecture.md text",  // a diagram
      "docs/audit.md sh",           // vm/manual
      "docs/commands.md sh",        // vm/manual
      "docs/copying.md sh",         // vm/manual
      "docs/installing.md sh",      // tools/release-check wheel, which .ci/run calls
      "docs/methods.md sh",         // install/consumers
      "docs/own-image.md sh",       // vm/initramfs
      "docs/protocol.md json",      // below
      "docs/sandboxes.md sh",       // vm/debian, install/consumers and python/vm
      "docs/scan.md json",          // below
      "docs/snapshots.md sh",       // vm/manual
  };
  std::set<std::string> found;
  for (const std::string& page : manual_pages()) {
    for (const Sample& sample : samples_in(page)) {
      if (sample.language != "cpp" && sample.language != "python")
        found.insert(page + ' ' + sample.language);
    }
  }
  CHECK(fmt::to_string(fmt::join(found, "\n")) == fmt::to_string(fmt::join(tested, "\n")));
}

TEST_CASE("each message on the troubleshooting page is in the source") {
  // These are put together from several parts.
  const Words assembled = {"the socket step failed", "the hello step failed", "goes through a link",
                           "no such file or directory"};
  std::string source;
  for (const std::string folder : {"lib", "agent", "client"}) {
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(BELLHOP_SOURCE "/" + folder)) {
      if (!file.path().extension().string().ends_with("pp")) continue;
      const std::string text = read_text_file(file.path());
      for (const std::string_view line : lines_of(text)) {
        if (!line.starts_with("//")) source.append(line) += '\n';
      }
    }
  }
  boost::replace_all(source, "\"\n\"", "");  // Joins the lines of a long literal.

  const std::string page = read_text_file(BELLHOP_SOURCE "/docs/troubleshooting.md");
  int count = 0;
  for (std::string_view line : lines_of(page)) {
    if (cut(line, '`') != "| ") continue;
    const std::string_view message = cut(line, '`');
    CHECK_MESSAGE((contains(source, message) || std::ranges::count(assembled, message) == 1),
                  std::string(message));
    ++count;
  }
  CHECK(count > 20);
}

TEST_CASE("every link in the manual leads to a file, and to a heading in it") {
  const auto anchors_in = [](const path& page) {
    std::set<std::string> anchors = {""};
    const std::string text = is_directory(page) ? "" : read_text_file(page);
    for (std::string_view line : lines_of(text)) {
      if (!cut_word(line).starts_with('#')) continue;
      std::string anchor = boost::replace_all_copy(lower_case(trim(line)), " ", "-");
      std::erase_if(anchor, [](char each) { return contains("`.,':+", {&each, 1}); });
      anchors.insert(anchor);
    }
    return anchors;
  };
  for (const std::string& name : manual_pages()) {
    const path page = path(BELLHOP_SOURCE) / name;
    const std::string text = read_text_file(page);
    for (std::size_t at = 0; (at = text.find("](", at)) != std::string::npos;) {
      at += 2;
      std::string_view link = std::string_view(text).substr(at, text.find(')', at) - at);
      if (contains(link, " ") || link.empty() || link.starts_with("https:")) continue;  // A lambda.
      INFO(name, ": ", std::string(link));
      const std::string_view file = cut(link, '#');
      CHECK(
          anchors_in(file.empty() ? page : page.parent_path() / file).contains(std::string(link)));
    }
  }
}

TEST_CASE("the samples of a config file, a message and a report are what the programs take") {
  const Folder folder;
  std::string config = samples_in("docs/agent.md", "ini").at(0);
  boost::replace_all(config, "listen = vsock:1023", "listen = " + (folder / "a.sock"));
  boost::replace_all(config, "/etc/bellhop", folder.path());
  boost::replace_all(config, "/app/server", "echo");
  REQUIRE_FALSE(contains(config, "vsock"));
  folder.write("config", config);
  CHECK(output_of({BELLHOP_AGENT, "--config", folder / "config"}) == "--greeting hello there\n");

  RunningAgent confined({"--root", folder.path()});
  CompatHost host(confined);
  const std::string exchange = samples_in("docs/protocol.md", "json").at(0);
  CHECK(host.ask(json::parse(lines_of(exchange).at(0)).as_object()) ==
        json::parse(lines_of(exchange).at(1)));

  Scan scan = Scan::from_report(samples_in("docs/scan.md", "json").at(0));
  CHECK(confined.loop.wait(scan.read()).value().check == "files.setuid");
  CHECK_FALSE(confined.loop.wait(scan.read()));
  CHECK(scan.summary().partial);
}

TEST_CASE_FIXTURE(RunningAgent, "the program that connects to any agent runs") {
  CHECK(run_example("first", {socket}) ==
        "{\"ready\":true}\n" + Program({"uname", "-a"}).wait().out);
}

TEST_CASE_FIXTURE(RunningAgent, "the tour runs") {
  const std::string output = run_example("tour", {socket, home.path()});
  CHECK(output == Contains("names in / and runs on Linux\n"));
  CHECK(output == Contains("/ is a \"dir\"\n"));
  CHECK(output == Contains("apple\npear\nsort exited with 0\n"));
  CHECK(output == Contains("session\n/bin/sh\n"));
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

TEST_CASE("the greeter runs over a socket pair, over pipes, and with no socket") {
  const std::string calls = "Hello, world!\nBELLHOP\n1\n3\n6.5\n";
  CHECK(run_example("greeter", {}) == calls + "x.nameless\nno such method\n" + calls);
  CHECK(run_example("greeter_test", {}) ==
        R"({"period":250,"color":{"index":0,"value":255},"pattern":{"base64":"/w=="}})"
        "\n");
}

TEST_CASE("the tracing example passes its traceparent on, and counts every call") {
  const Folder folder;
  const std::string output = run_example("tracing", {folder / "a.sock"});
  CHECK(output.starts_with("00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01\n"));
  int calls = 0;
  for (std::string_view line : lines_of(output)) {
    if (cut_word(line) == "x.greet:") calls += std::stoi(std::string(line));
  }
  CHECK(calls == 100);
}

TEST_CASE_FIXTURE(RunningAgent, "Beast fetches a page through a tunnel") {
  asio::ip::tcp::acceptor server(loop.executor(), {asio::ip::address_v4::loopback(), 0});
  Program fetch(
      {BELLHOP_EXAMPLES "/http_get", socket, std::to_string(server.local_endpoint().port())});
  asio::ip::tcp::socket peer(loop.executor());
  loop.wait(server.async_accept(peer, asio::use_awaitable));
  std::string request;
  asio::read_until(peer, asio::dynamic_buffer(request), "\r\n\r\n");
  CHECK(request == "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
  peer.send(asio::buffer("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello"s));
  CHECK(fetch.wait().out == "200 hello\n");
}

TEST_CASE_FIXTURE(RunningAgent, "the example that reads lines runs") {
  CHECK(run_example("lines", {socket, "printf 'a\\nb'"}) == "stdout: a\nstdout: b\n");
}

TEST_CASE("an agent of one's own runs a program") {
  RunningAgent own({"--disable", "exec"}, {BELLHOP_EXAMPLES "/command_agent"});
  CHECK(own.loop.wait(own.agent.call("x.kernel")) == params("release", output_of({"uname", "-r"})));
}

TEST_CASE("an agent of one's own answers its typed host, the command, and a t host") {
  RunningAgent own({}, {BELLHOP_EXAMPLES "/own_agent"});
  CHECK(run_example("own_host", {own.socket}) == "1 held:\n225\n");

  CompatHost host(own);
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
