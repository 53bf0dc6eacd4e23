#pragma once

#include <cstddef>
#include <cstdint>

namespace bellhop::wire {

inline constexpr std::uint64_t protocol_version = 1;

inline constexpr std::size_t header_bytes = 4;
inline constexpr std::size_t max_frame_bytes = 4 << 20;
inline constexpr std::size_t max_unauthenticated_frame_bytes = 4096;
inline constexpr std::size_t max_data_bytes = 256 << 10;
inline constexpr std::size_t max_id_bytes = 64;
inline constexpr std::size_t max_channel_bytes = 64;
inline constexpr std::size_t max_depth = 32;

/// The largest integer that every JSON implementation holds exactly.
inline constexpr std::uint64_t max_integer = (std::uint64_t{1} << 53) - 1;

}  // namespace bellhop::wire
