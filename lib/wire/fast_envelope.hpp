#pragma once

#include "wire/native_dialect.hpp"

namespace bellhop::wire {

/// A short cut for most messages: a request or a good response, spelled just as this library spells
/// it. Parsing such an envelope as JSON would cost more than its payload does.
///
/// Gives the text where the payload must stand, which is yet to be parsed. For any other frame it
/// gives nothing, and leaves `envelope` in part filled.
std::optional<std::string_view> match_fast_envelope(std::string_view frame, Role reader,
                                                    Envelope& envelope);

}  // namespace bellhop::wire
