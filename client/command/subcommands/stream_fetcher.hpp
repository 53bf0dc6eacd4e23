#pragma once

#include "command/subcommands/stream_steps.hpp"
#include "os/content_hash.hpp"
#include "support/sha256.hpp"

namespace bellhop::command {

/// Downloads a file for a stream that cannot take anything back. After a reset it goes on where it
/// was, and at the end it makes sure by hash that the file was still the same.
class StreamFetcher {
 public:
  StreamFetcher(const Context& context, Duration patience, std::string path)
      : context_(context), steps_(context, patience), path_(std::move(path)) {}

  asio::awaitable<void> open();
  const Download& download() const { return download_; }

  /// Gives nothing at the end.
  asio::awaitable<std::optional<std::string>> read();

 private:
  asio::awaitable<void> reopen();
  asio::awaitable<std::optional<std::string>> read_once();
  void add_to_hashes(std::string_view bytes);
  asio::awaitable<void> check_hashes();
  [[noreturn]] void throw_changed() const;

  const Context& context_;
  StreamSteps steps_;
  std::string path_;
  Download download_;
  std::uint64_t size_ = 0;

  // `fs.hash` takes a part of a file at a time, so the whole is known by a hash of such hashes.
  std::string key_ = ContentHash::make_key();
  ContentHash last_part_{key_};
  Sha256 parts_;

  bool is_open_ = false;
  bool was_resumed_ = false;
};

}  // namespace bellhop::command
