#include <bellhop/transfer.hpp>

#include <algorithm>

namespace bellhop {

bool TransferReport::complete() const {
  return std::ranges::count(skipped, SkipReason::unreadable, &Skipped::reason) == 0;
}

TransferOptions::TransferOptions() noexcept = default;

TransferOptions& TransferOptions::exclude(std::string pattern) & {
  values_.excludes.push_back(std::move(pattern));
  return *this;
}

TransferOptions& TransferOptions::max_bytes(std::uint64_t bytes) & {
  values_.max_bytes = bytes;
  return *this;
}

TransferOptions& TransferOptions::max_entries(std::uint64_t count) & {
  values_.max_entries = count;
  return *this;
}

TransferOptions& TransferOptions::sha256(std::string digest) & {
  values_.sha256 = std::move(digest);
  return *this;
}

TransferOptions& TransferOptions::patience(std::chrono::milliseconds time) & {
  values_.patience = time;
  return *this;
}

}  // namespace bellhop
