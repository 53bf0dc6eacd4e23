#include "methods/jobs.hpp"

#include <bellhop/detail/output_lines.hpp>

#include <utility>

namespace bellhop::detail {
namespace {

constexpr std::size_t max_line_bytes = 1 << 20;

}  // namespace

void OutputLines::add(const Chunk& chunk, std::uint64_t lost) {
  const std::size_t index = methods::output_index(chunk.channel).value();
  Channel& channel = channels_[index];
  if (lost > 0 && channel.bytes.size() > 0) {
    before_loss_ = make_line(index, channel.bytes.take(SIZE_MAX), false);
  }
  channel.lost += lost;
  channel.bytes.add(chunk.bytes);
}

std::optional<OutputLine> OutputLines::next_line() {
  if (before_loss_) return std::exchange(before_loss_, std::nullopt);
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    LineBuffer& bytes = channels_[index].bytes;
    if (const auto line = bytes.next(max_line_bytes)) return make_line(index, *line, true);
    if (bytes.size() > max_line_bytes) return make_line(index, bytes.take(max_line_bytes), false);
  }
  return std::nullopt;
}

std::optional<OutputLine> OutputLines::take_rest() {
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    Channel& channel = channels_[index];
    if (channel.bytes.size() > 0 || channel.lost > 0) {
      return make_line(index, channel.bytes.take(SIZE_MAX), false);
    }
  }
  return std::nullopt;
}

OutputLine OutputLines::make_line(std::size_t channel, std::string_view text, bool is_complete) {
  return {std::string(methods::output_channels[channel]), std::string(text), is_complete,
          std::exchange(channels_[channel].lost, 0)};
}

}  // namespace bellhop::detail
