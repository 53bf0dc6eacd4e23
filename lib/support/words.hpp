#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Cutting text into lines and words.
namespace bellhop {

std::string_view trim(std::string_view text);

/// Takes what stands before the first `separator` off `text`, and the separator too. Without one,
/// it takes all.
std::string_view cut(std::string_view& text, char separator);

/// Takes the first word off `text`. It is empty if there is none.
std::string_view cut_word(std::string_view& text);

/// As one word of a shell command.
std::string shell_quoted(std::string_view text);

/// In ASCII.
std::string lower_case(std::string_view text);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Every line, trimmed, so that line `n` is at index `n - 1`.
std::vector<std::string_view> lines_of(std::string_view text);

/// What stands between white space.
std::vector<std::string_view> words_of(std::string_view text);

/// Whether it has the form USER or USER:GROUP, with neither part empty.
inline bool is_user_and_optional_group(std::string_view text) {
  return !text.empty() && !text.starts_with(':') && !text.ends_with(':');
}

}  // namespace bellhop
