#pragma once

#include "rpc/server/foreign/foreign_dialect.hpp"
#include "wire/message_parser.hpp"

namespace bellhop::agent::compat {

/// The envelope of PandaStack's guest-agent design: `{op, id?, ...params}`, and the bare result.
class OpDialect final : public rpc::ForeignDialect {
 public:
  void decode(std::string_view frame, std::size_t max_weight, wire::Message& message) override;
  void encode(const wire::Envelope& envelope, const json::value* payload,
              std::string& out) override;
  bool takes_turn(const wire::Message& request) const override { return !request.id; }
  asio::awaitable<void> serve(rpc::Exchange& exchange) override;

 private:
  wire::MessageParser parser_{wire::Layout::flat};
};

}  // namespace bellhop::agent::compat
