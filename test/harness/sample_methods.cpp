#include "harness/sample_methods.hpp"

namespace bellhop::test {
namespace {

asio::awaitable<json::object> copy_stream(Stream& stream) {
  stream.accept_input("in");
  std::size_t bytes = 0;
  while (std::optional<Chunk> chunk = co_await stream.read()) {
    bytes += chunk->bytes.size();
    co_await stream.write("out", std::move(chunk->bytes));
  }
  co_return params("bytes", bytes);
}

}  // namespace

Registry SampleMethods::registry() {
  Registry registry;
  registry.add("x.echo", [this](Text params) {
    echoed.push_back(params.text);
    return params;
  });
  registry.add(
      "x.mirror", [](Call& call) { call.set_reply_body(call.body().value_or("")); },
      Traits().takes_body());
  registry.add("x.hold", [this](Text params) { return hold(std::move(params)); });
  registry.add_stream("x.copy", copy_stream);
  registry.add_stream("x.flood", [this](Stream& stream) { return flood(stream); });
  return registry;
}

void SampleMethods::release(const std::string& name) { releases_.at(name).notify(); }

asio::awaitable<Text> SampleMethods::hold(Text params) {
  held.insert(params.text);
  try {
    co_await releases_[params.text].wait();
  } catch (const Error&) {
    cancelled.insert(params.text);
    throw;
  }
  co_return params;
}

asio::awaitable<void> SampleMethods::flood(Stream& stream) {
  constexpr std::size_t piece = 16 << 10;
  try {
    for (;; flooded += piece) co_await stream.write("out", std::string(piece, 'y'));
  } catch (const std::exception&) {
    cancelled.insert("flood");
    throw;
  }
}

}  // namespace bellhop::test
