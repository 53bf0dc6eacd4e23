#include "harness/manual.hpp"

#include <algorithm>
#include <fstream>

namespace bellhop::test {

Words manual_pages() {
  Words pages = {"README.md"};
  for (const auto& file : std::filesystem::directory_iterator(BELLHOP_SOURCE "/docs")) {
    if (file.path().extension() == ".md") pages.push_back("docs" / file.path().filename());
  }
  std::ranges::sort(pages);
  return pages;
}

std::vector<Sample> samples_in(const std::string& page) {
  std::ifstream text(BELLHOP_SOURCE "/" + page);
  REQUIRE(text);
  std::vector<Sample> samples;
  bool is_fenced = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      is_fenced = !is_fenced;
      if (is_fenced) samples.push_back({.language = line.substr(3), .text = {}});
    } else if (is_fenced) {
      samples.back().text += line + '\n';
    }
  }
  return samples;
}

Words samples_in(const std::string& page, std::string_view language) {
  Words texts;
  for (const Sample& sample : samples_in(page)) {
    if (sample.language == language) texts.push_back(sample.text);
  }
  return texts;
}

}  // namespace bellhop::test
