#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent {

/// The kernel's own parameters, which are the words of its command line before any `--`.
class KernelCommandLine {
 public:
  /// Reads /proc/cmdline.
  KernelCommandLine();
  explicit KernelCommandLine(std::string_view text);

  /// Without the double quotes that group them.
  const std::vector<std::string>& words() const { return words_; }

  /// The value of the last `name=`, unless it is empty.
  std::optional<std::string> value(std::string_view name) const;

  /// Whether `rw` comes after any `ro`.
  bool wants_writable_root() const;

 private:
  std::vector<std::string> words_;
};

}  // namespace bellhop::agent
