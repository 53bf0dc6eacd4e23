#pragma once

#include <bellhop/chunk.hpp>
#include <bellhop/codec.hpp>
#include <bellhop/peer.hpp>
#include <bellhop/server_info.hpp>

#include <boost/asio/awaitable.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace bellhop {

namespace detail {
class Responder;
}

// NOLINTBEGIN(*-virtual-class-destructor): only the framework derives from these, so they can grow.

/// All that a handler sees of its call. Use it on the server's executor, where handlers run.
///
/// A cancel, a deadline or a lost connection ends the call at once and cancels the handler in the
/// usual Asio way: what it awaits throws. Whatever it returns after that is dropped.
class Call {
 public:
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  virtual const Peer& peer() const = 0;
  virtual const ServerInfo& server() const = 0;
  virtual ServerCounters counters() const = 0;

  virtual std::optional<std::chrono::steady_clock::time_point> deadline() const = 0;

  /// Replaces the method's default deadline with one that counts from now; zero is none. Does
  /// nothing if the caller chose its own.
  virtual void set_default_deadline(std::chrono::milliseconds deadline) = 0;

  /// The request's body, for a method registered with `Traits::takes_body`.
  virtual std::optional<std::string>& body() = 0;

  /// Gives the response a body, of at most 4 MiB.
  virtual void set_reply_body(std::string body) = 0;

  /// Tells the caller how far the work has come. It is dropped if the caller is not keeping up.
  virtual void progress(const json::object& params) = 0;

  /// Whether the caller has its answer, or has gone. Work that cannot be interrupted asks this
  /// before each step. It and the next two may also be called by a thread that the handler awaits.
  virtual bool is_over() const = 0;

  /// Takes a share of the server's memory budget until the handler ends, or throws `busy`.
  virtual void reserve(std::size_t bytes) = 0;
  [[nodiscard]] virtual bool try_reserve(std::size_t bytes) = 0;

  /// Runs `task` beside the handler. If it throws, the call fails; when the call is over, it is
  /// cancelled. This object outlives it, but the handler's local variables do not.
  virtual void spawn(asio::awaitable<void> task) = 0;

  /// Runs `work` once a successful response has been written, or can no longer be.
  virtual void after_reply(std::function<void()> work) = 0;

 private:
  friend class Stream;
  Call() = default;
  ~Call() = default;
};

/// The call of a streaming method.
class Stream : public Call {
 public:
  /// Lets the caller send on `channel`. Call it before `start`, and before any side effect, since
  /// it throws `busy` if the memory budget has no room for a window.
  virtual void accept_input(std::string channel) = 0;

  /// Opens the stream with a first result. Without it, the first read or write opens it with `{}`.
  template <detail::Object Result>
  void start(const Result& result) {
    start_with(bellhop::to_json(result));
  }

  /// The next piece of input, or nothing once the caller has sent `end`. One read at a time.
  /// Cancelling it loses no input.
  virtual asio::awaitable<std::optional<Chunk>> read() = 0;

  /// Sends `bytes` as the caller's credit allows. Cancelling it may leave a part sent.
  virtual asio::awaitable<void> write(std::string channel, std::string bytes) = 0;

  /// The same, and tells the caller where in the channel the bytes stand: see `Chunk::offset`.
  virtual asio::awaitable<void> write_at(std::string channel, std::string bytes,
                                         std::uint64_t offset) = 0;

  /// Tells the caller that no output follows, ahead of the response.
  virtual void end() = 0;

 private:
  friend class detail::Responder;
  Stream() = default;
  ~Stream() = default;

  virtual void start_with(const json::value& result) = 0;
};

// NOLINTEND(*-virtual-class-destructor)

}  // namespace bellhop
