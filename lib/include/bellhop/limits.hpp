#pragma once

#include <cstddef>
#include <cstdint>

/// The fixed limits of the wire protocol.

namespace bellhop::limits {

inline constexpr std::uint64_t protocol_version = 1;

/// A frame starts with its length, in this many bytes, most significant first.
inline constexpr std::size_t header_bytes = 4;
inline constexpr std::size_t max_frame_bytes = 4 << 20;
inline constexpr std::size_t max_unauthenticated_frame_bytes = 4096;
/// The largest body of one `data` message. Longer writes to a stream are split.
inline constexpr std::size_t max_data_bytes = 256 << 10;
inline constexpr std::size_t max_id_bytes = 64;
inline constexpr std::size_t max_channel_bytes = 64;
/// How deeply objects and arrays may nest in a message.
inline constexpr std::size_t max_depth = 32;

/// A call's metadata has at most this many entries, whose names and values total this many bytes.
inline constexpr std::size_t max_metadata_entries = 32;
inline constexpr std::size_t max_metadata_bytes = 8192;

/// The longest JSON text of one message on a stream of typed messages.
inline constexpr std::size_t max_stream_message_bytes = 1 << 20;

/// The largest integer that every JSON implementation holds exactly.
inline constexpr std::uint64_t max_integer = (std::uint64_t{1} << 53) - 1;

}  // namespace bellhop::limits
