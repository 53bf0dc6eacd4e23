#include "compat/detect.hpp"
#include "fuzz/script.hpp"
#include "fuzz/targets.hpp"
#include "harness/sample_methods.hpp"
#include "methods/fs.hpp"
#include "rpc/server/server_connection.hpp"

#include <bellhop/methods/status.hpp>

namespace bellhop::fuzz {
namespace {

/// As many bytes as the params' `path` or `cmd` has, a thousandfold, cut inside a character.
asio::awaitable<json::object> give_output(json::object given, Stream& stream) {
  const json::value& name = given.contains("cmd") ? given["cmd"] : given["path"];
  methods::DownloadStart start;
  start.size = name.is_string() ? 1000 * std::min<std::size_t>(name.get_string().size(), 300) : 0;
  start.size_unknown = name == "/proc";
  stream.start(start);
  const std::string first = std::string(start.size / 2, 'a') + "\xC3";
  co_await stream.write("stdout", first);
  if (name == "/shrinks") throw Error(Errc::io, "it shrank");
  co_await stream.write("stdout", "\xA9" + first.substr(std::min<std::size_t>(first.size(), 3)));
  co_return params("exit_code", 0);
}

asio::awaitable<void> take_input(Stream& stream, json::object given) {
  if (given["path"] == "/denied") throw Error(Errc::permission_denied, "no");
  stream.accept_input("data");
  while (const std::optional<Chunk> chunk = co_await stream.read()) {
  }
}

/// The methods that `op` and `t` translate onto. These touch no file and start no process.
void add_stand_ins(Registry& registry) {
  const auto take = [](json::object given, Stream& stream) {
    return take_input(stream, std::move(given));
  };
  registry.add_stream("exec.stream", give_output);
  registry.add_stream("fs.download", give_output);
  registry.add_stream("scan_stream", give_output, Traits().may_be_bare());
  registry.add_stream("fs.upload", take);
  registry.add_stream("update", take);
  registry.add("version", [] { return VersionReport(); });
  registry.add("fs.list", [](const methods::ListParams& given) {
    methods::ListResult page{{{FileEntry(), given.path}}, std::nullopt};
    page.entries[0].type = FileType::symlink;
    if (!given.after) page.next = given.path;
    return page;
  });
  for (const char* name : {"fs.stat", "fs.mkdir", "fs.remove", "fs.rename"}) {
    registry.add(name, [](json::object given) { return given; });
  }
}

void serve_script(std::string_view script, test::Loop& loop,
                  const std::shared_ptr<rpc::ServerContext>& context,
                  test::SampleMethods& samples) {
  std::shared_ptr<const auth::AuthorizedKeys> keys;
  if (script.starts_with("@key")) {
    keys = std::make_shared<const auth::AuthorizedKeys>(std::vector<PublicKey>(), std::nullopt);
  }
  rpc::ServerConnection session(context, Peer(), keys);
  test::FakeLink link(loop, session);
  play(script, link, [&](std::string_view words) {
    loop.inside([&] {
      if (words == "stop") session.protocol().stop();
      if (samples.held.contains(std::string(words))) samples.release(std::string(words));
    });
  });
  expect(!keys || (samples.echoed.empty() && samples.held.empty() && !session.is_authenticated()));
}

}  // namespace

/// "@key" as the first line makes the peer unauthenticated. Later, "@NAME" releases an `x.hold`,
/// and
/// "@stop" stops the server.
void feed_server(std::string_view input) {
  test::Loop loop;
  test::SampleMethods samples;
  Registry registry = samples.registry();
  add_stand_ins(registry);
  const auto context = std::make_shared<rpc::ServerContext>(
      loop.executor(), std::move(registry),
      ServerOptions().max_calls(8).memory_budget_mib(1).custom_protocol(
          &agent::compat::detect_envelope));

  serve_script(input, loop, context, samples);
  expect(context->stats.handlers() == 0);
  expect(context->stats.counters().calls_in_flight == 0);
  expect(context->budget->used() == 0);
}

}  // namespace bellhop::fuzz
