#pragma once

#include <bellhop/methods/scan.hpp>

#include <chrono>

namespace bellhop::methods {

inline constexpr std::chrono::minutes default_scan_deadline(10);

/// The walk enters no directory with a longer path, and any other subject is cut to this.
inline constexpr std::size_t max_scan_subject_bytes = 128 << 10;

}  // namespace bellhop::methods
