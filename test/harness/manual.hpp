#pragma once

#include "harness/program.hpp"

/// The README and the pages in docs.
namespace bellhop::test {

/// From the top of the checkout, as "docs/scan.md".
Words manual_pages();

/// The blocks of a page that are fenced with this language.
Words samples_in(const std::string& page, std::string_view language);

}  // namespace bellhop::test
