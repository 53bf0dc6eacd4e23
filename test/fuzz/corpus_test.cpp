#include "fuzz/targets.hpp"
#include "harness/check.hpp"
#include "os/text_file.hpp"

#include <filesystem>

namespace bellhop::fuzz {
namespace {

TEST_CASE("each target takes its corpus, whole and cut short") {
  const std::filesystem::path corpus = BELLHOP_SOURCE "/test/fuzz/corpus";
  for (const Target& target : targets) {
    CHECK_FALSE(std::filesystem::is_empty(corpus / target.name));
    for (const auto& file : std::filesystem::directory_iterator(corpus / target.name)) {
      const std::string input = read_text_file(file.path());
      for (std::size_t sixteenths = 1; sixteenths <= 16; ++sixteenths) {
        INFO(file.path().string(), ", ", sixteenths, "/16");
        CHECK_NOTHROW(target.feed(input.substr(0, input.size() * sixteenths / 16)));
      }
    }
  }
}

}  // namespace
}  // namespace bellhop::fuzz
