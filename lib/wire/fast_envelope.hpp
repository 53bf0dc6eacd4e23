#pragma once

#include "wire/message.hpp"

namespace bellhop::wire {

/// The fast path for most messages: a request or a successful response, written exactly as this
/// library writes it. Parsing such an envelope as JSON would cost more than parsing its payload.
///
/// Gives the text of the payload, which is yet to be parsed. For any other frame it gives nothing,
/// and leaves `envelope` partly filled.
std::optional<std::string_view> match_fast_envelope(std::string_view frame, Role reader,
                                                    Envelope& envelope);

}  // namespace bellhop::wire
