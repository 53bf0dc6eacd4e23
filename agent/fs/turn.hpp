#pragma once

#include "fs/destination.hpp"

#include <tuple>

namespace bellhop::agent::fs {

/// The sole right, among the agent's threads, to change what a destination holds.
class Turn {
 public:
  /// Waits for its holder, or throws `busy` if that seems stuck. `path` is for errors.
  Turn(const Destination& destination, std::string_view path);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  struct Holders;
  static Holders& holders();

  using Place = std::tuple<dev_t, ino_t, std::string>;
  Place place_;
};

}  // namespace bellhop::agent::fs
