#pragma once

#include "harness/program.hpp"

/// The README and the pages in docs.
namespace bellhop::test {

/// From the top of the checkout, as "docs/scan.md".
Words manual_pages();

/// A fenced block.
struct Sample {
  std::string language;
  std::string text;
};

std::vector<Sample> samples_in(const std::string& page);

/// The text of each sample in this language.
Words samples_in(const std::string& page, std::string_view language);

}  // namespace bellhop::test
