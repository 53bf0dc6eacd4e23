#pragma once

#include "support/framing.hpp"

#include <bellhop/error.hpp>

/// Each function gives the frame of a reply, whose own fields `write` gives to a `JsonWriter`. Each
/// throws as `append_frame` does. `id` may be null.

namespace bellhop::agent::compat {

template <class Write>
std::string op_reply(const json::value& id, Write write) {
  Buffer frame;
  append_frame(frame, [&](JsonWriter& writer) {
    writer.raw("{");
    if (!id.is_null()) writer.key("id").value(id, 1);
    write(writer);
    writer.raw("}");
  });
  return std::string(frame.view());
}

template <class Write>
std::string t_reply(std::string_view kind, const json::value& id, Write write) {
  Buffer frame;
  append_frame(frame, [&](JsonWriter& writer) {
    writer.raw(R"({"v":1)");
    writer.key("t").string(kind);
    if (!id.is_null()) writer.key("id").value(id, 1);
    write(writer);
    writer.raw("}");
  });
  // Its hosts hang up on a frame of exactly the limit.
  if (frame.size() - limits::header_bytes >= limits::max_frame_bytes) {
    throw Error(Errc::too_large, "the reply would take 4 MiB or more");
  }
  return std::string(frame.view());
}

}  // namespace bellhop::agent::compat
