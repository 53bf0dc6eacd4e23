#include "harness/help.hpp"

#include "support/words.hpp"

namespace bellhop::test {
namespace {

std::string between(const std::string& text, std::string_view before, std::string_view after) {
  REQUIRE(text == Contains(std::string(before)));
  const std::size_t start = text.find(before) + before.size();
  return text.substr(start, text.find(after, start) - start);
}

}  // namespace

Words subcommand_names() {
  const std::string table = between(output_of({BELLHOP_COMMAND, "--help"}), "Commands:\n", "\n\n");
  Words names;
  for (std::string_view line : lines_of(table)) names.emplace_back(cut_word(line));
  return names;
}

std::string example_of(const std::string& subcommand) {
  return between(output_of({BELLHOP_COMMAND, subcommand, "--help"}), "\nExample: ", "\n");
}

}  // namespace bellhop::test
