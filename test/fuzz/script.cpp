#include "fuzz/script.hpp"

#include "support/number.hpp"
#include "support/words.hpp"

namespace bellhop::fuzz {
namespace {

// These keep a run short.
constexpr std::size_t largest_number = 300'000;
constexpr std::size_t max_output_a_line = 100'000;
constexpr std::size_t max_short_reads = 256;

}  // namespace

std::string play(std::string_view script, test::FakeLink& link,
                 const std::function<void(std::string_view)>& act) {
  std::string output;
  std::size_t read_size = 0;
  bool keeps_up = true;
  const auto feed = [&](std::string_view bytes) {
    for (std::size_t i = 0; i < max_short_reads && read_size > 0 && bytes.size() > read_size; ++i) {
      link.feed(std::exchange(bytes, bytes.substr(read_size)).substr(0, read_size));
    }
    link.feed(bytes);
  };

  while (!script.empty() && !link.closed()) {
    const std::string_view line = cut(script, '\n');
    const std::string_view rest = line.substr(line.empty() ? 0 : 1);
    const std::size_t number = parse_number(rest, largest_number).value_or(0);
    switch (line.empty() ? '\0' : line.front()) {
      case '!': feed(rest); break;
      case '*': feed(test::frame(std::string(number, 'x'))); break;
      case '+': link.pass(from_milliseconds(number)); break;
      case '/': read_size = number; break;
      case '@': act(rest); break;
      case '<':
        keeps_up = false;
        output += link.drain(number);
        break;
      default: feed(test::frame(line));
    }
    if (keeps_up) output += link.drain(max_output_a_line);
  }
  return output;
}

}  // namespace bellhop::fuzz
