#pragma once

#include "library/tree/transfer_context.hpp"

namespace bellhop::tree {

/// Where the sources of a transfer go.
struct Placement {
  /// One source, with the entry of its top.
  struct Source {
    Root root;
    methods::ListEntry entry;
  };

  std::vector<Source> sources;
  std::string destination;                       ///< For the report.
  std::optional<std::string> directory_to_make;  ///< For `parents`.
};

/// Looks at each operand, and places the copies as `cp -r` would. It changes nothing.
asio::awaitable<Placement> place_sources(TransferContext& context);

}  // namespace bellhop::tree
