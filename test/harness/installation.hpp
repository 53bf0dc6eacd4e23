#pragma once

#include "harness/program.hpp"

namespace bellhop::test {

/// What `meson install --strip` makes of this build, in a temporary folder.
class Installation {
 public:
  Installation();

  std::string operator/(std::string_view name) const { return prefix_ + '/' + std::string(name); }

  /// Runs a script in `work`, as a user who has installed it. It must succeed. Whatever it leaves
  /// in the background gets SIGTERM.
  std::string sh(const std::string& script) const;

  Folder work;

 private:
  Folder root_;
  std::string prefix_ = root_.path() + BELLHOP_PREFIX;
};

/// The same for any script and folder.
std::string output_of_script(const std::string& script, const Folder& folder);

}  // namespace bellhop::test
