#pragma once

#include "rpc/server/foreign/foreign_dialect.hpp"
#include "wire/message_parser.hpp"

#include <optional>
#include <string>

namespace bellhop::agent::compat {

/// The envelope of vphone-cli's control protocol at revision 58988bd: `{v: 1, t, id?, ...}`.
///
/// Its hosts send a key's press and release without waiting, so every request takes its turn.
class TDialect final : public rpc::ForeignDialect {
 public:
  void decode(std::string_view frame, std::size_t max_weight, wire::Message& message) override;
  void encode(const wire::Envelope& envelope, const json::value* payload,
              std::string& out) override;
  bool takes_turn(const wire::Message& /*request*/) const override { return true; }
  asio::awaitable<void> serve(rpc::Exchange& exchange) override;

 private:
  asio::awaitable<void> route(rpc::Exchange& exchange);
  asio::awaitable<void> hello(rpc::Exchange& exchange);
  asio::awaitable<void> update(rpc::Exchange& exchange) const;

  wire::MessageParser parser_{wire::Layout::flat};
  std::optional<std::string> bin_hash_;  // Of the binary that the host would send.
};

}  // namespace bellhop::agent::compat
