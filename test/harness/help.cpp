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

std::string help_of(const std::string& subcommand) {
  Words words = {BELLHOP_COMMAND, "--help"};
  for (const std::string_view word : words_of(subcommand)) words.emplace(words.end() - 1, word);
  return output_of(words);
}

Words subcommand_names(const std::string& group) {
  const std::string table = between(help_of(group), "Commands:\n", "\n\n");
  Words names;
  for (std::string_view line : lines_of(table)) names.emplace_back(cut_word(line));
  return names;
}

std::string example_of(const std::string& subcommand) {
  return between(help_of(subcommand), "\nExample: ", "\n");
}

}  // namespace bellhop::test
