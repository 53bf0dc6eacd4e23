#pragma once

#include <bellhop/detail/async.hpp>
#include <bellhop/detail/message_lines.hpp>

// The caller's ends of the streams that are opened with a descriptor. `Base` is `ClientStream`, or
// for a call with no socket, `LocalCall`.

namespace bellhop {

class ClientStream;

/// The caller's end of a `StreamMethod`: a stream of bytes whose start and result are typed.
template <class Result, class Start = void, class Base = ClientStream>
class TypedStream : public Base {
 public:
  TypedStream() = default;
  /// Throws `bad_reply` if the stream did not start with a `Start`.
  explicit TypedStream(Base stream)
      : Base(std::move(stream)),
        start_(from_result<detail::OrNoFields<Start>>(this->start_result())) {}

  /// What the handler gave to `Stream::start`.
  const detail::OrNoFields<Start>& start() const { return start_; }

  /// What the handler returned. It discards any output that is left.
  asio::awaitable<Result> wait() { return Base::template wait<Result>(); }
  BELLHOP_TOKEN_OVERLOAD(wait)

 private:
  detail::OrNoFields<Start> start_{};
};

/// The caller's end of a `MessageMethod`. It reads each `Output`, and writes each `Input`.
///
/// It must stay in place while an operation on it is pending. Dropping it cancels the call.
template <class Result, class Output, class Input = void, class Base = ClientStream>
class ClientMessageStream {
 public:
  static constexpr bool is_tied_to_executor =
      detail::run_on<Base> == detail::RunOn::objects_executor;

  ClientMessageStream() = default;
  ClientMessageStream(Base stream, std::string_view channel)
      : stream_(std::move(stream)), lines_(channel, detail::DecodeMode::result) {}

  asio::any_io_executor get_executor() const { return stream_.get_executor(); }
  const json::value& start_result() const { return stream_.start_result(); }

  /// The next message, or nothing at the end of the output. Only one read may be pending.
  /// Cancelling it loses no message.
  asio::awaitable<std::optional<Output>> read() { return lines_.template read<Output>(stream_); }

  /// Waits while the handler is not reading. Only one write may be pending. Once a write is
  /// cancelled, later ones throw `closed`.
  template <std::convertible_to<const detail::OrNoFields<Input>&> Message>
    requires(!std::is_void_v<Input>)
  asio::awaitable<void> write(Message&& message) {
    detail::refuse_aggregate_temporary<Message>();
    return lines_.write(stream_,
                        bellhop::to_json(static_cast<const detail::OrNoFields<Input>&>(message)));
  }

  /// Tells the handler that no more messages follow. Call it once the last write has completed.
  void end() { stream_.end(); }

  /// What the handler returned. It discards any messages that are left.
  asio::awaitable<Result> wait() { return stream_.template wait<Result>(); }

  void cancel() noexcept { stream_.cancel(); }

  BELLHOP_TOKEN_OVERLOAD(read)
  BELLHOP_TOKEN_OVERLOAD(write)
  BELLHOP_TOKEN_OVERLOAD(wait)

 private:
  Base stream_;
  detail::MessageLines lines_;
};

}  // namespace bellhop
