#include "compat/detect.hpp"

#include "compat/compat_session.hpp"
#include "compat/flat_header.hpp"
#include "compat/op_dialect.hpp"
#include "compat/t_dialect.hpp"

namespace bellhop::agent::compat {
namespace {

template <class Envelope>
asio::awaitable<void> serve_in(std::shared_ptr<CustomConnection> connection) {
  const auto session =
      std::make_shared<CompatSession>(std::move(connection), std::make_unique<Envelope>());
  co_await session->run();
}

}  // namespace

CustomProtocol detect_envelope(std::string_view first_frame) try {
  MessageParser parser(Layout::flat);
  ParsedJson unused;
  const FlatHeader header(parser, first_frame, 0, unused);

  // Params stand beside the envelope's fields, so any of these names may be a param's.
  if (header.has("v") && header.text("type") == "request") return nullptr;
  if (header.has("t") && (header.has("v") || !header.has("op"))) return serve_in<TDialect>;
  return header.has("op") ? serve_in<OpDialect> : nullptr;
} catch (const Error&) {
  return nullptr;  // It is not a JSON object.
}

}  // namespace bellhop::agent::compat
