#pragma once

#include <bellhop/server_options.hpp>

namespace bellhop::agent::compat {

/// A `ProtocolDetector` for the `op` and `t` envelopes.
CustomProtocol detect_envelope(std::string_view first_frame);

}  // namespace bellhop::agent::compat
