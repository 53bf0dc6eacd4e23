#pragma once

#include "compat/dialect.hpp"

#include <optional>
#include <string>

namespace bellhop::agent::compat {

/// The envelope of vphone-cli's control protocol at revision 58988bd: `{v: 1, t, id?, ...}`.
///
/// Its hosts send a key's press and release without waiting, so its requests run in order.
class TDialect final : public Dialect {
 public:
  void decode(std::string_view frame, std::size_t max_weight, Request& request) override;
  std::string encode_reply(const json::value& id, std::string_view kind,
                           const json::object& fields) const override;
  std::string encode_error(const json::value& id, const Error& error) const override;
  bool is_sequential(const Request& /*request*/) const override { return true; }
  asio::awaitable<void> serve(CompatRequest& request) override;

 private:
  asio::awaitable<void> route(CompatRequest& request);
  asio::awaitable<void> hello(CompatRequest& request);
  asio::awaitable<void> update(CompatRequest& request) const;

  MessageParser parser_{Layout::flat};
  std::optional<std::string> bin_hash_;  // Of the binary that the host would send.
};

}  // namespace bellhop::agent::compat
