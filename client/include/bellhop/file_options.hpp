#pragma once

#include <bellhop/methods/fs.hpp>

#include <chrono>
#include <optional>

namespace bellhop {

namespace detail {

/// What the options of every file call have.
template <class Self>
class FileOptions {
 public:
  /// For the whole operation; zero is none. Otherwise each call that it makes has the usual one.
  Self& deadline(std::chrono::milliseconds deadline) & {
    deadline_ = deadline;
    return static_cast<Self&>(*this);
  }
  Self deadline(std::chrono::milliseconds deadline) && { return this->deadline(deadline); }

  std::optional<std::chrono::milliseconds> deadline() const& { return deadline_; }

 private:
  friend Self;
  FileOptions() = default;

  std::optional<std::chrono::milliseconds> deadline_;
};

}  // namespace detail

class StatOptions : public detail::FileOptions<StatOptions> {
 public:
  StatOptions() noexcept;

  /// Whether to describe a link's target, as by default, or the link.
  StatOptions& follow(bool follow) &;
  StatOptions follow(bool follow) && { return this->follow(follow); }

  const methods::StatParams& params() const { return params_; }

 private:
  methods::StatParams params_;
};

class ReadOptions : public detail::FileOptions<ReadOptions> {
 public:
  ReadOptions() noexcept;

  /// The most memory that a whole file or a listing may take here: 64 MiB by default. The guest
  /// chooses their size, so past this the call fails with `too_large`.
  ReadOptions& max_bytes(std::size_t bytes) &;
  ReadOptions max_bytes(std::size_t bytes) && { return max_bytes(bytes); }

  std::size_t max_bytes() const& { return max_bytes_; }

 private:
  std::size_t max_bytes_ = 64 << 20;
};

class WriteOptions : public detail::FileOptions<WriteOptions> {
 public:
  WriteOptions() noexcept;

  /// Otherwise a new file gets 0644, and an old one keeps its mode less setuid and setgid.
  WriteOptions& mode(std::uint32_t mode) &;
  WriteOptions mode(std::uint32_t mode) && { return this->mode(mode); }

  WriteOptions& mtime_ns(std::int64_t time) &;
  WriteOptions mtime_ns(std::int64_t time) && { return mtime_ns(time); }

  /// Makes the missing directories above the file.
  WriteOptions& parents() &;
  WriteOptions parents() && { return parents(); }

  WriteOptions& append() &;
  WriteOptions append() && { return append(); }

  /// Returns only once the file and its name are on the disk.
  WriteOptions& sync() &;
  WriteOptions sync() && { return sync(); }

  const methods::WriteParams& params() const { return params_; }

 private:
  methods::WriteParams params_;
};

}  // namespace bellhop
