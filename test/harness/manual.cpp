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

Words samples_in(const std::string& page, std::string_view language) {
  std::ifstream text(BELLHOP_SOURCE "/" + page);
  REQUIRE(text);
  Words samples;
  bool is_fenced = false;
  bool is_wanted = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      is_fenced = !is_fenced;
      is_wanted = is_fenced && line.substr(3) == language;
      if (is_wanted) samples.emplace_back();
    } else if (is_wanted) {
      samples.back() += line + '\n';
    }
  }
  return samples;
}

}  // namespace bellhop::test
