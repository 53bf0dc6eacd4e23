#pragma once

#include <bellhop/call.hpp>
#include <bellhop/detail/message_lines.hpp>

namespace bellhop {

/// A handler's end of a `MessageMethod`. It writes each `Output`, and reads each `Input`.
template <class Output, class Input = void>
class MessageStream {
 public:
  static constexpr bool is_tied_to_executor = true;

  MessageStream(Stream& stream, std::string_view channel)
      : stream_(stream), lines_(channel, detail::DecodeMode::params, [&stream](std::size_t bytes) {
          stream.reserve(bytes);
        }) {
    if constexpr (!std::is_void_v<Input>) stream.accept_input(std::string(channel));
  }

  /// The call that carries the messages, for its `peer`, `start`, `end` and the like.
  Stream& call() const { return stream_; }
  asio::any_io_executor get_executor() const { return stream_.get_executor(); }

  /// The next message, or nothing once the caller has sent `end`. Cancelling it loses none.
  asio::awaitable<std::optional<detail::OrNoFields<Input>>> read()
    requires(!std::is_void_v<Input>)
  {
    return lines_.template read<Input>(stream_);
  }

  /// Waits while the caller is not reading. Once a write is cancelled, later ones throw `closed`.
  template <std::convertible_to<const Output&> Message>
  asio::awaitable<void> write(Message&& message) {
    detail::refuse_aggregate_temporary<Message>();
    return lines_.write(stream_, bellhop::to_json(static_cast<const Output&>(message)));
  }

  BELLHOP_TOKEN_OVERLOAD(read)
  BELLHOP_TOKEN_OVERLOAD(write)

 private:
  Stream& stream_;
  detail::MessageLines lines_;
};

}  // namespace bellhop
