#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Small files that people write: keys, config and checksums.
namespace bellhop {

/// The text of a file or a pipe, less any byte order mark. Throws if it cannot be read, holds over
/// 1 MiB, or is UTF-16.
std::string read_text_file(const std::string& path);

/// The same without waiting: anything but a regular file is refused.
std::string read_regular_text_file(const std::string& path);

/// The same again, and refused if another user could have written it: see `why_untrusted`.
std::string read_trusted_text_file(const std::string& path);

std::string_view trim(std::string_view text);

/// Takes what stands before the first `separator` off `text`, and the separator too. Without one,
/// it takes all.
std::string_view cut(std::string_view& text, char separator);

/// Takes the first word off `text`. It is empty if there is none.
std::string_view cut_word(std::string_view& text);

/// In ASCII.
std::string lower_case(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Every line, trimmed, so that line `n` is at index `n - 1`.
std::vector<std::string_view> lines_of(std::string_view text);

/// What stands between white space.
std::vector<std::string_view> words_of(std::string_view text);

}  // namespace bellhop
