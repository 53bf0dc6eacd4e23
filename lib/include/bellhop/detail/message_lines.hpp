#pragma once

#include <bellhop/chunk.hpp>
#include <bellhop/codec.hpp>
#include <bellhop/detail/line_buffer.hpp>

#include <boost/asio/awaitable.hpp>

#include <functional>

namespace bellhop::detail {

/// Sends and receives JSON messages as the lines of one channel of a byte stream. Both ends of a
/// `MessageMethod` use it.
class MessageLines {
 public:
  /// Is told how many more bytes of memory are about to be used, and throws to refuse them.
  using Reserve = std::function<void(std::size_t bytes)>;

  MessageLines() = default;
  /// With `DecodeMode::params`, bad input is `invalid_params`. Otherwise it is `bad_reply`.
  MessageLines(std::string_view channel, DecodeMode mode, Reserve reserve = {});

  template <class T, class ByteStream>
  asio::awaitable<std::optional<T>> read(ByteStream& stream) {
    for (;;) {
      if (const std::optional<json::value> message = next()) {
        co_return decode_checked<T>(*message, mode_);
      }
      const std::optional<Chunk> chunk = co_await stream.read();
      if (!add(chunk)) co_return std::nullopt;
    }
  }

  template <class ByteStream>
  asio::awaitable<void> write(ByteStream& stream, json::value message) {
    std::string line = format(message);
    try {
      co_await stream.write(channel_, std::move(line));
    } catch (const Error& error) {
      // A part of the line may have been sent, and the next line would be read as the rest of it.
      if (error.errc() == Errc::cancelled) is_cut_short_ = true;
      throw;
    }
  }

 private:
  std::optional<json::value> next();
  void parse_next_line();
  /// Gives false at the end of the stream.
  bool add(const std::optional<Chunk>& chunk);
  std::string format(const json::value& message) const;
  void reserve_up_to(std::size_t bytes);
  [[noreturn]] void reject(std::string_view complaint) const;

  std::string channel_;
  DecodeMode mode_ = DecodeMode::result;
  Reserve reserve_;
  std::size_t reserved_ = 0;
  LineBuffer lines_;
  std::optional<json::value> parsed_;
  std::size_t parsed_bytes_ = 0;  // The memory in use while `parsed_` is held.
  bool is_cut_short_ = false;
};

}  // namespace bellhop::detail
