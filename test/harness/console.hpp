#pragma once

#include "harness/program.hpp"

namespace bellhop::test {

/// A pseudo-terminal of 30 rows and 100 columns, with the test at its keyboard.
class PseudoTerminal {
 public:
  PseudoTerminal();

  std::string path() const;
  void type(std::string_view keys) const;
  void resize(std::uint16_t rows, std::uint16_t cols) const;

  /// Waits for `text` to be shown, and gives what was shown before it, since the last call.
  std::string expect(std::string_view text);

  bool is_raw() const;
  bool is_as_it_was() const { return modes() == first_modes_; }

 private:
  std::string modes() const;

  Fd master_;
  Fd slave_;
  std::string first_modes_;
  std::string shown_;
};

/// A program that has such a terminal for its own.
struct Console : PseudoTerminal {
  explicit Console(const Words& words);

  Program program;
};

}  // namespace bellhop::test
