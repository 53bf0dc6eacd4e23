#pragma once

#include "wire/json_writer.hpp"

#include <bellhop/error.hpp>

namespace bellhop::agent::compat {

/// Appends a reply of the `t` envelope, with the fields that `write` gives its `JsonWriter`. Throws
/// as `append_message` does.
template <class Write>
void append_t_reply(std::string& out, std::string_view kind, const std::optional<wire::Id>& id,
                    Write write) {
  const std::size_t start = out.size() + wire::header_bytes;
  wire::append_message(out, [&](wire::JsonWriter& writer) {
    writer.raw(R"({"v":1)");
    writer.key("t").string(kind);
    if (id) writer.key("id").id(*id);
    write(writer);
    writer.raw("}");
    // Its hosts hang up on a frame of exactly the limit.
    if (out.size() - start >= wire::max_frame_bytes) {
      throw Error(Errc::too_large, "the reply would take 4 MiB or more");
    }
  });
}

}  // namespace bellhop::agent::compat
