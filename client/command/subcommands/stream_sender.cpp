#include "command/subcommands/stream_sender.hpp"

#include "library/needs_feature.hpp"

#include <bellhop/limits.hpp>

namespace bellhop::command {
namespace {

constexpr std::size_t ring_bytes = ResumableUpload::max_bytes_in_flight + limits::max_data_bytes;

}  // namespace

asio::awaitable<void> StreamSender::open() {
  return needing_feature(context_.agent, methods::copy_feature, "a push",
                         steps_.run([this] { return send(false); }));
}

asio::awaitable<void> StreamSender::write(std::string_view bytes) {
  hash_.add(size_, bytes);
  while (!bytes.empty()) {
    const std::size_t at = size_ % ring_bytes;
    const std::string_view part = bytes.substr(0, ring_bytes - at);
    ring_.replace(at, part.size(), part);
    size_ += part.size();
    bytes.remove_prefix(part.size());
  }
  return steps_.run([this] { return send(false); });
}

asio::awaitable<void> StreamSender::finish() {
  return steps_.run([this] { return send(true); });
}

asio::awaitable<void> StreamSender::send(bool is_last) {
  // The hash is known only at the end, so an upload that was resumed takes one more call then.
  if (!std::exchange(is_open_, false) || (is_last && was_resumed_)) co_await reopen(is_last);
  // Even a write of nothing fails after a reset.
  do {
    std::string piece = ring_.substr(
        sent_ % ring_bytes, std::min<std::uint64_t>(size_ - sent_, limits::max_data_bytes));
    const std::uint64_t offset = std::exchange(sent_, sent_ + piece.size());
    co_await upload_.write(offset, std::move(piece));
  } while (sent_ < size_);
  if (is_last) co_await upload_.finish();
  is_open_ = true;
  steps_.note_progress();
}

asio::awaitable<void> StreamSender::reopen(bool is_last) {
  was_resumed_ = upload_.furthest_offset() > 0;
  std::optional<std::string> hash;
  if (is_last && was_resumed_) hash = hash_.digest(size_);
  const auto on_progress = [this](const json::object&) { steps_.note_progress(); };
  sent_ = co_await upload_.open(hash, context_.with_deadline().progress(on_progress));
  if (sent_ > arrived_) {
    arrived_ = sent_;
    steps_.note_progress();
  }
  if (size_ - sent_ > ring_bytes) {
    throw Error(Errc::io, "the agent has lost the start of the stream, which cannot be read again");
  }
}

}  // namespace bellhop::command
