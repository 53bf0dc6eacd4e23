#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bellhop::detail {

/// Turns the pieces of a stream into lines. The text that it gives is valid until the next `add`.
class LineBuffer {
 public:
  void add(std::string_view bytes);

  /// The next whole line, without its newline. Gives nothing if that is over `max_bytes`.
  std::optional<std::string_view> next(std::size_t max_bytes = SIZE_MAX);

  /// Up to `max_bytes` of what is held, whether or not that is a line.
  std::string_view take(std::size_t max_bytes);

  /// How many bytes have not been given yet.
  std::size_t size() const { return bytes_.size() - taken_; }

 private:
  std::string bytes_;
  std::size_t taken_ = 0;
  std::size_t searched_ = 0;  // So that a line which comes byte by byte is searched only once.
};

}  // namespace bellhop::detail
