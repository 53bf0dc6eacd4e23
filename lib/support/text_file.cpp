#include "support/text_file.hpp"

#include "support/fd.hpp"
#include "support/posix.hpp"
#include "support/trust.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

namespace bellhop {
namespace {

constexpr std::string_view white_space = " \t\r\n\v\f";
constexpr std::size_t largest_text_file = 1 << 20;

Fd open_to_read(const std::string& path, int flags) {
  return Fd(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | flags), "open", path));
}

std::string read_text(const Fd& file, const std::string& path) {
  std::optional<std::string> bytes = read_to_end(file.get(), largest_text_file, path);
  if (!bytes) throw Error(Errc::too_large, path + " is over 1 MiB");
  std::string text = std::move(*bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error(Errc::unsupported, path + " is UTF-16; save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

struct stat require_regular(const Fd& file, const std::string& path) {
  struct stat status{};
  checked(::fstat(file.get(), &status), "stat", path);
  if (!S_ISREG(status.st_mode)) throw Error(Errc::unsupported, path + " is not a regular file");
  return status;
}

}  // namespace

std::string read_text_file(const std::string& path) {
  return read_text(open_to_read(path, 0), path);
}

std::string read_regular_text_file(const std::string& path) {
  const Fd file = open_to_read(path, O_NONBLOCK);
  require_regular(file, path);
  return read_text(file, path);
}

std::string read_trusted_text_file(const std::string& path) {
  if (const auto reason = why_untrusted(path)) throw Error(Errc::permission_denied, *reason);
  const Fd file = open_to_read(path, O_NONBLOCK);
  // Again, since the name may have come to mean another file.
  if (const auto reason = why_untrusted(require_regular(file, path), path)) {
    throw Error(Errc::permission_denied, *reason);
  }
  return read_text(file, path);
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(white_space), text.size()));
  return text.substr(0, text.find_last_not_of(white_space) + 1);
}

std::string_view cut(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

std::string_view cut_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(white_space));
  text.remove_prefix(word.size());
  return word;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) lines.push_back(trim(cut(text, '\n')));
  return lines;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!trim(text).empty()) words.push_back(cut_word(text));
  return words;
}

}  // namespace bellhop
