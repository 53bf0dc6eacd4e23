#include "rpc/flow.hpp"

#include "rpc/connection.hpp"
#include "support/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::rpc {
namespace {

/// The stream's request was sent, so no failure within it makes a retry safe.
std::exception_ptr failure(Errc code, std::string message) {
  return std::make_exception_ptr(Error(code, std::move(message)).with_delivery(Delivery::unknown));
}

}  // namespace

void check_data_length(std::size_t length) {
  if (length > 0 && length <= limits::max_data_bytes) return;
  throw Error(Errc::malformed,
              fmt::format("`data` holds 1 to {} bytes, not {}", limits::max_data_bytes, length));
}

void Flow::open(MessageSink& sink, wire::Id id, std::optional<std::uint64_t> credit,
                std::size_t window) {
  sink_ = &sink;
  id_ = std::move(id);
  window_ = wire::ReceiveWindow(window);
  if (credit) output_ = Output::open;
  credit_.grant(credit.value_or(0));
}

void Flow::open_bare(MessageSink& sink, wire::Id id) {
  open(sink, std::move(id), limits::max_integer, 0);
  is_bare_ = true;
}

void Flow::close_bare() {
  if (!is_bare_ || !is_open() || output_ == Output::ended) return;
  output_ = Output::ended;
  sink_->connection()->send_bare(id_, {});
}

void Flow::finish(std::exception_ptr error) {
  sink_ = nullptr;
  finished_ = true;
  error_ = std::move(error);
  if (!error_) input_ended_ = true;
  complete_read();
  if (!writes_.empty()) fail_writes(write_error({}));
}

void Flow::check_data(std::size_t length) const {
  if (input_ended_) throw Error(Errc::malformed, "`data` came after `end`");
  if (length > window_.left()) {
    throw Error(Errc::malformed,
                fmt::format("{} bytes of `data` came with credit for {}", length, window_.left()));
  }
}

std::optional<Error> Flow::on_message(wire::Message& message, std::string&& body) {
  if (message.type == wire::Type::data) {
    return on_data({std::move(message.channel), std::move(body), message.offset});
  }
  if (message.type == wire::Type::credit) {
    credit_.grant(message.credit);
    send_writes();
  } else {
    on_end();
  }
  return std::nullopt;
}

std::optional<Error> Flow::on_data(Chunk chunk) {
  window_.receive(chunk.bytes.size());
  if (discarding_) {
    on_consumed(chunk.bytes.size());
  } else if (!arrived_.push(std::move(chunk))) {
    return wire::too_many_pieces();
  }
  complete_read();
  return std::nullopt;
}

void Flow::on_end() {
  input_ended_ = true;
  complete_read();
}

void Flow::read(Completion<std::optional<Chunk>> done) {
  if (reader_ || discarding_) {
    done.fail(failure(
        Errc::busy, reader_ ? "the stream already has a reader"
                            : "the stream cannot be read after `wait`, which discards its output"));
    return;
  }
  on_consumed(std::exchange(last_chunk_bytes_, 0));
  reader_ = std::move(done);
  complete_read();
}

void Flow::cancel_read() {
  if (reader_) reader_.fail(failure(Errc::cancelled, "the read was cancelled"));
}

bool Flow::discard_input() {
  if (reader_) return false;
  discarding_ = true;
  while (!arrived_.empty()) last_chunk_bytes_ += arrived_.pop().bytes.size();
  on_consumed(std::exchange(last_chunk_bytes_, 0));
  return true;
}

void Flow::complete_read() {
  if (!reader_) return;
  if (!arrived_.empty()) {
    Chunk chunk = arrived_.pop();
    last_chunk_bytes_ = chunk.bytes.size();
    reader_.succeed(std::move(chunk));
  } else if (input_ended_) {
    reader_.succeed();
  } else if (error_) {
    reader_.fail(error_);
  }
}

void Flow::widen_window(std::size_t bytes) {
  window_.widen(bytes);
  send_credit(bytes);
}

void Flow::on_consumed(std::size_t bytes) { send_credit(window_.consume(bytes)); }

void Flow::send_credit(std::size_t credit) {
  if (credit == 0 || !is_open() || input_ended_) return;
  sink_->send({.type = wire::Type::credit, .id = id_, .credit = credit});
}

void Flow::write(Chunk chunk, Completion<Nothing> done) {
  queue({std::move(chunk), std::move(done)});
}

void Flow::write(std::string channel, PipedBytes bytes, Completion<Nothing> done) {
  queue({{std::move(channel), {}, std::nullopt}, std::move(done), std::move(bytes)});
}

void Flow::queue(Write write) {
  if (auto error = write_error(write.chunk.channel)) {
    write.done.fail(std::move(error));
    return;
  }
  writes_.push_back(std::move(write));
  send_writes();
}

void Flow::cancel_writes() {
  fail_writes(failure(Errc::cancelled, "the write was cancelled"));
  send_writes();
}

void Flow::end() {
  if (output_ == Output::open) output_ = Output::ending;
  send_writes();
}

void Flow::send_writes() {
  if (!is_open()) return;
  while (!writes_.empty()) {
    Write& write = writes_.front();
    const std::size_t total = write.chunk.bytes.size() + write.piped.size;
    while (write.sent < total) {
      // Bytes in a pipe take no more memory once queued. So after one whole piece the rest need not
      // wait, and the writer can fill its next pipe while they leave.
      const bool may_follow =
          write.piped.size > 0 && write.sent > 0 && write.sent % limits::max_data_bytes == 0;
      const std::size_t room = may_follow ? limits::max_data_bytes : sink_->ask_for_room(id_);
      const std::size_t size = credit_.spend(std::min(room, total - write.sent));
      if (size == 0) return;
      send_piece(write, size);
    }
    write.done.succeed();
    writes_.pop_front();
  }
  if (output_ != Output::ending) return;
  if (is_bare_) {
    close_bare();
  } else {
    output_ = Output::ended;
    sink_->send({.type = wire::Type::end, .id = id_});
  }
}

void Flow::send_piece(Write& write, std::size_t size) {
  const std::size_t start = std::exchange(write.sent, write.sent + size);
  wire::Envelope data{
      .type = wire::Type::data, .id = id_, .channel = write.chunk.channel, .has_body = true};
  if (write.chunk.offset) data.offset = *write.chunk.offset + start;
  if (write.piped.size > 0) {
    sink_->connection()->send_piped(data, {write.piped.descriptor, size, write.piped.owner});
    return;
  }
  std::string& all = write.chunk.bytes;
  std::string piece = size == all.size() ? std::move(all) : all.substr(start, size);
  if (is_bare_) {
    sink_->connection()->send_bare(id_, std::move(piece));
  } else {
    sink_->send(data, nullptr, std::move(piece));
  }
}

void Flow::fail_writes(const std::exception_ptr& error) {
  for (Write& write : writes_) write.done.fail(error);
  writes_.clear();
}

std::exception_ptr Flow::write_error(std::string_view channel) const {
  if (finished_) return error_ ? error_ : failure(Errc::closed, "the stream is over");
  if (output_ == Output::none) return failure(Errc::invalid_params, "this stream takes no input");
  if (output_ != Output::open) return failure(Errc::closed, "the stream was written after `end`");
  if (channel.size() > limits::max_channel_bytes || !is_utf8(channel)) {
    return failure(Errc::invalid_params, "a channel's name is at most 64 bytes of UTF-8");
  }
  return nullptr;
}

}  // namespace bellhop::rpc
