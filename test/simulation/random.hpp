#pragma once

#include <cstddef>
#include <random>

namespace bellhop::test::simulation {

class Random {
 public:
  explicit Random(unsigned seed) : random_(seed) {}

  /// By remainder, since the standard's distributions differ from one library to the next.
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  /// From 1 to `maximum`, and often near either end, where the faults are.
  std::size_t size_up_to(std::size_t maximum) {
    if (one_in(4)) return maximum;
    return 1 + below(one_in(4) ? 1 + maximum / 64 : maximum);
  }

 private:
  std::mt19937 random_;
};

}  // namespace bellhop::test::simulation
