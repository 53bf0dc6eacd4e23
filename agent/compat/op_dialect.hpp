#pragma once

#include "compat/dialect.hpp"

namespace bellhop::agent::compat {

/// The envelope of PandaStack's guest-agent design: `{op, id?, ...params}`, and the bare result.
class OpDialect final : public Dialect {
 public:
  void decode(std::string_view frame, std::size_t max_weight, Request& request) override;
  std::string encode_reply(const json::value& id, std::string_view kind,
                           const json::object& fields) const override;
  std::string encode_error(const json::value& id, const Error& error) const override;
  bool is_sequential(const Request& request) const override { return request.id.is_null(); }
  asio::awaitable<void> serve(CompatRequest& request) override;

 private:
  MessageParser parser_{Layout::flat};
};

}  // namespace bellhop::agent::compat
