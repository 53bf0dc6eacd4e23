#pragma once

#include "methods/fs.hpp"

#include <bellhop/client.hpp>

namespace bellhop {

/// A directory in the guest, page by page. Whatever the guest sends, the names rise, and each can
/// be joined to a path on the host.
class Pager {
 public:
  Pager(Client agent, Bytes path, std::optional<std::string> user);

  bool is_done() const { return is_done_; }

  /// If the call fails, it can be made again.
  asio::awaitable<std::vector<DirEntry>> next(CallOptions options);

  /// What a page costs even when it is empty, so that a listing without end runs out of room too.
  static constexpr std::size_t min_page_bytes = 32 << 10;

 private:
  void check(std::string_view name);

  Client agent_;
  methods::ListParams request_;
  std::string last_name_;
  bool is_done_ = false;
};

}  // namespace bellhop
