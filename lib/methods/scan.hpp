#pragma once

#include <bellhop/method.hpp>
#include <bellhop/methods/scan.hpp>

#include <chrono>

namespace bellhop::methods {

inline constexpr std::chrono::minutes default_scan_deadline(10);

/// The walk enters no directory with a longer path, and any other subject is cut to this.
inline constexpr std::size_t max_scan_subject_bytes = 128 << 10;

/// The report is the body of the response.
inline constexpr Method<ScanParams, ScanSummary> scan{
    "scan", {.group = "scan", .deadline = default_scan_deadline, .retry_when_busy = true}};
inline constexpr StreamMethod<ScanParams, ScanSummary> scan_stream{
    "scan_stream",
    {.group = "scan",
     .deadline = default_scan_deadline,
     .may_be_bare = true,
     .retry_when_busy = true}};

}  // namespace bellhop::methods
