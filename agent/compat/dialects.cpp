#include "compat/dialects.hpp"

#include "compat/flat_header.hpp"
#include "compat/op_dialect.hpp"
#include "compat/t_dialect.hpp"

namespace bellhop::agent::compat {

std::unique_ptr<rpc::ForeignDialect> choose_dialect(std::string_view frame) {
  wire::MessageParser parser(wire::Layout::flat);
  wire::Message unbuilt;
  const FlatHeader header(parser, frame, 0, unbuilt);

  // Params stand beside the envelope's fields, so any of these names may be a param's.
  if (header.has("v") && header.text("type") == "request") return nullptr;
  if (header.has("t") && (header.has("v") || !header.has("op"))) {
    return std::make_unique<TDialect>();
  }
  return header.has("op") ? std::make_unique<OpDialect>() : nullptr;
}

}  // namespace bellhop::agent::compat
