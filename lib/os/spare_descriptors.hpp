#pragma once

#include "os/fd.hpp"

#include <cstddef>
#include <functional>
#include <vector>

namespace bellhop {

/// Holds a few descriptors in reserve, for work that must be done even when the process has reached
/// its limit.
class SpareDescriptors {
 public:
  explicit SpareDescriptors(std::size_t count) : held_(count) { restock(); }

  /// Frees them for as long as `work` runs. Another thread may take one first.
  void lend(const std::function<void()>& work);

  /// Takes again those that were lost that way, if it can.
  void restock();

 private:
  std::vector<Fd> held_;
};

}  // namespace bellhop
