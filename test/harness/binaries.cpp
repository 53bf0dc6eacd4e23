#include "harness/binaries.hpp"

namespace bellhop::test {
namespace {

Words followed_by(Words words, const std::string& last) {
  words.push_back(last);
  return words;
}

}  // namespace

std::string another_build(std::string_view mark) {
  return output_of({"cat", BELLHOP_AGENT}).append(mark);
}

std::string sha256_of(std::string_view bytes) {
  return Program({"sha256sum"}, bytes).wait().out.substr(0, 64);
}

Updatable::Updatable(Words flags, Words wrapper)
    : RunningAgent(followed_by(std::move(flags), "--enable=update"),
                   followed_by(std::move(wrapper), path)) {}

}  // namespace bellhop::test
