#pragma once

#include <bellhop/chunk.hpp>
#include <bellhop/detail/line_buffer.hpp>
#include <bellhop/output_line.hpp>

#include <array>
#include <optional>

namespace bellhop::detail {

/// Splits a command's standard output and error into lines, each channel apart.
class OutputLines {
 public:
  /// `lost` bytes of its channel are missing before `chunk`.
  void add(const Chunk& chunk, std::uint64_t lost = 0);

  /// The next line that is ready.
  std::optional<OutputLine> next_line();

  /// All that one channel holds, with any newlines, as an incomplete line. It is for the end of the
  /// output, and for a caller that goes back to reading chunks.
  std::optional<OutputLine> take_rest();

  /// How many bytes are held of standard output (0) or error (1).
  std::size_t size(std::size_t channel) const { return channels_.at(channel).bytes.size(); }

 private:
  struct Channel {
    LineBuffer bytes;
    std::uint64_t lost = 0;
  };

  OutputLine make_line(std::size_t channel, std::string_view text, bool is_complete);

  std::array<Channel, 2> channels_;
  std::optional<OutputLine> before_loss_;
};

}  // namespace bellhop::detail
