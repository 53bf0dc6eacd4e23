#pragma once

#include "methods/fs.hpp"

#include <bellhop/client.hpp>

namespace bellhop {

/// About the memory that an entry takes.
inline std::size_t memory_of_entry(const DirEntry& entry) {
  return sizeof entry + entry.name.size() + (entry.target ? entry.target->size() : 0);
}

/// Lists a directory in the guest, a page at a time. It checks that the names are in order, and
/// that each is safe to join to a path on the host.
class Pager {
 public:
  Pager(Client agent, Bytes path, std::optional<std::string> user,
        std::optional<methods::XattrSet> details = std::nullopt);

  bool is_done() const { return is_done_; }

  /// If the call fails, it can be made again.
  asio::awaitable<std::vector<methods::ListEntry>> next(CallOptions options);

  /// Takes the next page from a call that the caller has made.
  std::vector<methods::ListEntry> accept(methods::ListResult page);

  /// The least that a caller counts for each page against its limit on memory, so that an endless
  /// series of empty pages reaches that limit too.
  static constexpr std::size_t min_page_bytes = 32 << 10;

 private:
  void check(std::string_view name);

  Client agent_;
  methods::ListParams request_;
  std::string last_name_;
  bool is_done_ = false;
};

}  // namespace bellhop
