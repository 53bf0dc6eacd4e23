#include "fuzz/targets.hpp"
#include "os/posix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>

namespace bellhop::fuzz {
namespace {

const Target& chosen_target() {
  const auto* found =
      std::ranges::find(targets, environment_variable("BELLHOP_FUZZ_TARGET"), &Target::name);
  if (found == targets.end()) throw std::invalid_argument("BELLHOP_FUZZ_TARGET names no target");
  return *found;
}

}  // namespace

void expect(bool holds, std::source_location place) {
  if (holds) return;
  throw std::logic_error(fmt::format("{}:{} does not hold", place.file_name(), place.line()));
}

}  // namespace bellhop::fuzz

// NOLINTNEXTLINE(*-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const auto feed = bellhop::fuzz::chosen_target().feed;
  feed({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
