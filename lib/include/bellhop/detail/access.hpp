#pragma once

namespace bellhop::detail {

/// The library's own way to what its options hold, which so stays out of the interface.
struct Access;

}  // namespace bellhop::detail
