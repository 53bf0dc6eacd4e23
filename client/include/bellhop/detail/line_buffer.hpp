#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bellhop::detail {

/// Turns the pieces of a stream into lines.
class LineBuffer {
 public:
  void add(std::string_view bytes);

  /// The next whole line, without its end. It is good until `add`.
  std::optional<std::string_view> next();

  /// How many bytes have not been given yet.
  std::size_t size() const { return bytes_.size() - taken_; }

 private:
  std::string bytes_;
  std::size_t taken_ = 0;
  std::size_t searched_ = 0;  // So that a line which comes byte by byte is searched only once.
};

}  // namespace bellhop::detail
