#include <bellhop/file_options.hpp>

namespace bellhop {

StatOptions::StatOptions() noexcept = default;

StatOptions& StatOptions::follow(bool follow) & {
  params_.follow = follow;
  return *this;
}

ReadOptions::ReadOptions() noexcept = default;

ReadOptions& ReadOptions::max_bytes(std::size_t bytes) & {
  max_bytes_ = bytes;
  return *this;
}

WriteOptions::WriteOptions() noexcept = default;

WriteOptions& WriteOptions::mode(std::uint32_t mode) & {
  params_.mode = mode;
  return *this;
}

WriteOptions& WriteOptions::mtime_ns(std::int64_t time) & {
  params_.mtime_ns = time;
  return *this;
}

WriteOptions& WriteOptions::parents() & {
  params_.parents = true;
  return *this;
}

WriteOptions& WriteOptions::append() & {
  params_.append = true;
  return *this;
}

WriteOptions& WriteOptions::sync() & {
  params_.sync = true;
  return *this;
}

}  // namespace bellhop
