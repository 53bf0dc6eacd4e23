#include "harness/fake_link.hpp"

#include "support/words.hpp"

namespace bellhop::test {

FakeLink::FakeLink(Loop& loop, rpc::Session& session) : loop_(loop), session_(session) {
  session_.attach(*this);
}

FakeLink::~FakeLink() { cut(); }

void FakeLink::feed(std::string_view bytes) {
  input_ += bytes;
  loop_.inside([&] {
    while (!input_.empty() && session_.wants_input()) {
      const std::span<char> space = session_.input_space();
      const std::size_t count = input_.copy(space.data(), space.size());
      input_.erase(0, count);
      session_.on_input(count);
    }
  });
}

std::string FakeLink::drain(std::size_t maximum) {
  std::string bytes;
  while (!closed_ && bytes.size() < maximum) {
    const std::size_t before = bytes.size();
    for (const std::string_view piece : session_.output()) {
      bytes += piece.substr(0, maximum - bytes.size());
    }
    if (bytes.size() == before) break;
    loop_.inside([&] { session_.on_output(bytes.size() - before); });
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
    loop_.inside([&] { session_.on_timer(); });
    feed({});
  }
  now_ = end;
}

void FakeLink::cut() {
  loop_.inside([&] { session_.on_lost("the test cut it"); });
}

}  // namespace bellhop::test
