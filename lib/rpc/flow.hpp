#pragma once

#include "rpc/message_sink.hpp"
#include "support/suspend.hpp"
#include "wire/chunk_queue.hpp"
#include "wire/credit.hpp"

#include <bellhop/piped_bytes.hpp>

#include <list>

namespace bellhop::rpc {

/// The flow control of one stream, in both directions. It queues input for its reader, and sends
/// output as the other side grants credit. Both ends of a connection use it.
class Flow {
 public:
  /// `credit` is what this side may send, if anything; `window` is what the other side may.
  void open(MessageSink& sink, wire::Id id, std::optional<std::uint64_t> credit,
            std::size_t window);
  bool is_open() const { return sink_ != nullptr; }

  /// Output leaves as raw frames, paced by the socket alone, and an empty frame ends it.
  void open_bare(MessageSink& sink, wire::Id id);

  /// Cuts a bare stream off, as its response requires. It does nothing to any other.
  void close_bare();

  /// The call is over. Reads still get what has arrived, and then `error`, or the end if it is
  /// null.
  void finish(std::exception_ptr error);

  // From the other side.

  /// Throws `malformed` unless the other side may send `length` bytes now.
  void check_data(std::size_t length) const;

  /// Takes `data`, `credit` or `end`. Gives an error if the call has to end with it.
  [[nodiscard]] std::optional<Error> on_message(wire::Message& message, std::string&& body);
  void on_end();
  void on_room() { send_writes(); }

  // From this side.
  void read(Completion<std::optional<Chunk>> done);
  void cancel_read();
  void widen_window(std::size_t bytes);

  /// From now on, input is dropped as it comes. Gives false, and does nothing, during a read.
  bool discard_input();

  void write(Chunk chunk, Completion<Nothing> done);

  /// For a connection that `takes_pipes`, and a stream that is not bare.
  void write(std::string channel, PipedBytes bytes, Completion<Nothing> done);
  void cancel_writes();
  void end();

 private:
  struct Write {
    Chunk chunk;
    Completion<Nothing> done;
    PipedBytes piped = {};  // In place of the chunk's bytes.
    std::size_t sent = 0;
  };

  enum class Output : std::uint8_t { none, open, ending, ended };

  std::optional<Error> on_data(Chunk chunk);
  void complete_read();
  void on_consumed(std::size_t bytes);
  void send_credit(std::size_t credit);
  void queue(Write write);
  void send_writes();
  void send_piece(Write& write, std::size_t size);
  void fail_writes(const std::exception_ptr& error);
  std::exception_ptr write_error(std::string_view channel) const;

  MessageSink* sink_ = nullptr;
  wire::Id id_;
  bool finished_ = false;
  std::exception_ptr error_;

  wire::ReceiveWindow window_;
  wire::ChunkQueue arrived_;
  Completion<std::optional<Chunk>> reader_;
  // The reader's last chunk, which it is done with when it reads again.
  std::size_t last_chunk_bytes_ = 0;
  bool input_ended_ = false;
  bool discarding_ = false;

  wire::SendCredit credit_;
  std::list<Write> writes_;
  Output output_ = Output::none;
  bool is_bare_ = false;
};

/// Throws `malformed` unless a `data` message may have a body of this length.
void check_data_length(std::size_t length);

}  // namespace bellhop::rpc
