#include "command/subcommands/stream_fetcher.hpp"

#include "methods/fs.hpp"

namespace bellhop::command {
namespace {

constexpr std::uint64_t part_bytes = ContentHash::step_bytes;

}  // namespace

asio::awaitable<void> StreamFetcher::open() {
  const auto attempt = [this] { return reopen(); };
  co_await steps_.run(attempt);
  steps_.note_progress();
}

asio::awaitable<std::optional<std::string>> StreamFetcher::read() {
  const auto attempt = [this] { return read_once(); };
  std::optional<std::string> bytes = co_await steps_.run(attempt);
  if (bytes) add_to_hashes(*bytes);
  if (!bytes && was_resumed_) co_await check_hashes();
  co_return bytes;
}

asio::awaitable<void> StreamFetcher::reopen() {
  was_resumed_ = size_ > 0;
  const auto options = context_.with_user_and_deadline(DownloadOptions().offset(size_));
  download_ = co_await context_.agent.download(path_, options);
  if (was_resumed_ && download_.size_unknown()) throw_changed();
  is_open_ = true;
}

asio::awaitable<std::optional<std::string>> StreamFetcher::read_once() {
  if (!is_open_) co_await reopen();
  is_open_ = false;  // In case the read fails.
  std::optional<std::string> bytes = co_await download_.read();
  is_open_ = true;
  steps_.note_progress();
  co_return bytes;
}

void StreamFetcher::add_to_hashes(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view head = bytes.substr(0, part_bytes - size_ % part_bytes);
    last_part_.add(size_, head);
    size_ += head.size();
    bytes.remove_prefix(head.size());
    if (size_ % part_bytes == 0)
      parts_.add(std::exchange(last_part_, ContentHash(key_)).digest(size_));
  }
}

asio::awaitable<void> StreamFetcher::check_hashes() {
  if (size_ % part_bytes != 0) parts_.add(last_part_.digest(size_));
  Sha256 parts_in_guest;
  for (std::uint64_t offset = 0; offset < size_; offset += part_bytes) {
    const methods::HashParams params{path_, key_, offset, std::min(size_ - offset, part_bytes),
                                     context_.text("user")};
    const auto attempt = [&] {
      return context_.agent.call(methods::fs_hash, params, context_.with_deadline());
    };
    const methods::HashResult result = co_await steps_.run(attempt);
    parts_in_guest.add(result.hash);
  }
  if (parts_in_guest.finish() != parts_.finish()) throw_changed();
}

void StreamFetcher::throw_changed() const {
  throw Error(Errc::io, fmt::format("read {}: it changed while the connection was down", path_));
}

}  // namespace bellhop::command
