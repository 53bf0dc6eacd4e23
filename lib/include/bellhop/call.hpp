#pragma once

#include <bellhop/chunk.hpp>
#include <bellhop/codec.hpp>
#include <bellhop/detail/async.hpp>
#include <bellhop/interceptor.hpp>
#include <bellhop/peer.hpp>
#include <bellhop/piped_bytes.hpp>
#include <bellhop/server_info.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace bellhop {

// NOLINTBEGIN(*-virtual-class-destructor): the framework owns these objects.

/// A handler's view of the call that it serves. Use it on the server's executor, where handlers
/// run. Only the framework may derive from it, since later releases add members.
///
/// A cancel, a deadline or a lost connection ends the call at once, and then cancels the handler:
/// the operation that it awaits throws. A result that it returns after that is dropped.
class Call {
 public:
  static constexpr bool is_tied_to_executor = true;

  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  virtual asio::any_io_executor get_executor() const = 0;
  virtual const std::string& method() const = 0;
  virtual const Metadata& metadata() const = 0;
  virtual const Peer& peer() const = 0;
  virtual const ServerInfo& server() const = 0;
  virtual ServerCounters counters() const = 0;

  virtual std::optional<std::chrono::steady_clock::time_point> deadline() const = 0;
  /// Replaces the method's default deadline with one that counts from now; zero is none. It does
  /// nothing if the caller chose a deadline.
  virtual void set_default_deadline(std::chrono::milliseconds deadline) = 0;

  /// The request's body, for a method that has the trait `takes_body`.
  virtual std::optional<std::string>& body() = 0;
  /// Gives the response a body, of at most 4 MiB.
  virtual void set_reply_body(std::string body) = 0;

  /// Sends the caller a progress event. It is dropped if the caller is not keeping up.
  virtual void progress(const json::object& params) = 0;

  /// Whether the caller has its answer, or has gone. Work that cannot be interrupted should check
  /// this before each step. A thread that the handler awaits may call it, and the next two.
  virtual bool is_over() const = 0;
  /// Takes a share of the server's memory budget until the handler ends, or throws `busy`.
  virtual void reserve(std::size_t bytes) = 0;
  [[nodiscard]] virtual bool try_reserve(std::size_t bytes) = 0;

  /// Whether the call is over because its connection ended, so that the caller got no answer.
  virtual bool has_lost_connection() const = 0;

  /// Runs `task` beside the handler. If it throws, the call fails. When the call is over, the task
  /// is cancelled. This object outlives the task, but the handler's local variables do not.
  virtual void spawn(asio::awaitable<void> task) = 0;

  /// Runs `work` once a successful response has been written, or can no longer be.
  virtual void after_reply(std::function<void()> work) = 0;

 protected:
  Call() = default;
  ~Call() = default;
};

/// A handler's view of a streaming call. It adds reading and writing bytes.
class Stream : public Call {
 public:
  /// Lets the caller send on `channel`. Call it before `start`. Call it before any side effect too,
  /// since it throws `busy` if the memory budget has no room for the input.
  virtual void accept_input(std::string channel) = 0;

  /// Lets `bytes` more of input wait unread, which makes a large upload faster. Call it after the
  /// stream has started, and reserve that memory first.
  virtual void widen_input(std::size_t bytes) = 0;

  /// Opens the stream with a first result. Without it, the first read or write opens it with `{}`.
  template <detail::Object Result>
  void start(const Result& result) {
    start_with(bellhop::to_json(result));
  }

  /// The next piece of input, or nothing once the caller has sent `end`. Only one read may be
  /// pending. Cancelling it loses no input.
  virtual asio::awaitable<std::optional<Chunk>> read() = 0;

  /// Sends `bytes`, and waits while the caller is not reading. Cancelling it may leave a part sent.
  virtual asio::awaitable<void> write(std::string channel, std::string bytes) = 0;
  /// The same, and tells the caller the position of the bytes: see `Chunk::offset`.
  virtual asio::awaitable<void> write_at(std::string channel, std::string bytes,
                                         std::uint64_t offset) = 0;

  /// Whether this stream's connection supports `write_piped`.
  virtual bool can_write_piped() const = 0;
  /// As `write`, from a pipe and without a copy. The process must ignore SIGPIPE.
  virtual asio::awaitable<void> write_piped(std::string channel, PipedBytes bytes) = 0;

  /// Tells the caller that no more output follows, ahead of the response.
  virtual void end() = 0;

  BELLHOP_TOKEN_OVERLOAD(read)
  BELLHOP_TOKEN_OVERLOAD(write)
  BELLHOP_TOKEN_OVERLOAD(write_at)
  BELLHOP_TOKEN_OVERLOAD(write_piped)

 protected:
  Stream() = default;
  ~Stream() = default;

 private:
  virtual void start_with(const json::value& result) = 0;
};

// NOLINTEND(*-virtual-class-destructor)

}  // namespace bellhop
