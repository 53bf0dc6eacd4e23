#include "harness/fake_link.hpp"

#include "support/words.hpp"

namespace bellhop::test {

FakeLink::FakeLink(Loop& loop, rpc::Connection& connection, bool crosses_vsock)
    : loop_(loop), connection_(connection), crosses_vsock_(crosses_vsock) {
  connection_.attach(*this);
}

FakeLink::~FakeLink() { cut(); }

void FakeLink::feed(std::string_view bytes) {
  input_ += bytes;
  loop_.inside([&] {
    while (!input_.empty() && connection_.wants_input()) {
      const std::span<char> space = connection_.input_space();
      const std::size_t count = input_.copy(space.data(), space.size());
      input_.erase(0, count);
      connection_.on_input(count);
    }
  });
}

std::string FakeLink::drain(std::size_t maximum) {
  std::string bytes;
  while (!closed_ && bytes.size() < maximum) {
    const std::size_t before = bytes.size();
    for (const std::string_view piece : connection_.output()) {
      bytes += piece.substr(0, maximum - bytes.size());
    }
    if (bytes.size() == before) break;
    loop_.inside([&] { connection_.on_output(bytes.size() - before); });
    feed({});
  }
  return bytes;
}

json::value FakeLink::receive() {
  output_ += drain();
  return take_message(output_).value_or(nullptr);
}

void FakeLink::pass(Duration time) {
  const Time end = now_ + time;
  while (!closed_ && wake_at_ <= end) {
    now_ = std::max(now_, std::exchange(wake_at_, never));
    loop_.inside([&] { connection_.on_timer(); });
    feed({});
  }
  now_ = end;
}

void FakeLink::cut() {
  loop_.inside([&] { connection_.on_lost("the test cut it"); });
}

}  // namespace bellhop::test
