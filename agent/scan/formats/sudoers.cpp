#include "scan/formats/sudoers.hpp"

#include "os/directory.hpp"
#include "scan/image/image.hpp"
#include "support/words.hpp"

#include <set>

namespace bellhop::agent::scan {
namespace {

/// `#` starts a comment, except in a uid such as `#1000`, in quotes, and after a backslash.
std::string_view without_sudoers_comment(std::string_view line) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool digit_follows = at + 1 < line.size() && line[at + 1] >= '0' && line[at + 1] <= '9';
    if (line[at] == '#' && !is_quoted && !digit_follows) return line.substr(0, at);
    if (line[at] == '"') is_quoted = !is_quoted;
    if (line[at] == '\\') ++at;
  }
  return line;
}

std::string unquoted_path(std::string_view word) {
  if (word.starts_with('"')) {
    word.remove_prefix(1);
    return std::string(cut(word, '"'));
  }
  std::string path(trim(without_sudoers_comment(word)));
  std::erase(path, '\\');
  return path;
}

class SudoersReader {
 public:
  using Visit = std::function<void(std::string_view, std::string_view)>;

  SudoersReader(Audit& audit, const Visit& visit) : audit_(audit), visit_(visit) {}

  bool read_file(const std::string& path, int depth) {
    constexpr int most_depth = 128;  // As sudo has it.
    if (!seen_.insert(path).second) return true;
    if (depth > most_depth) {
      audit_.skip("did not follow includes as deep as", path);
      return true;
    }
    const std::optional<std::string> text = read_lines(audit_, path);
    if (!text) return false;

    std::string joined;
    for (std::string_view rest = *text; !rest.empty();) {
      const std::string_view line = trim(cut(rest, '\n'));
      if (joined.empty() && follow_include(line, path, depth)) continue;
      joined += without_sudoers_comment(line);
      const bool goes_on = joined.ends_with('\\');
      if (goes_on) joined.back() = ' ';
      if (!goes_on || rest.empty()) visit_(trim(std::exchange(joined, {})), path);
    }
    return true;
  }

  void read_directory(const std::string& directory, int depth) {
    for (const std::string& name : names_in(audit_, directory, "*")) {
      if (!contains(name, ".") && !name.ends_with('~'))
        read_file(join_path(directory, name), depth);
    }
  }

 private:
  bool follow_include(std::string_view line, const std::string& from, int depth) {
    std::string_view word = cut_word(line);
    if (!word.starts_with('@') && !word.starts_with('#')) return false;
    word.remove_prefix(1);
    if (word != "include" && word != "includedir") return false;

    std::string path = unquoted_path(trim(line));
    if (!path.starts_with('/')) path = split_path(from).parent + path;
    if (contains(path, "%h")) {
      audit_.skip("does not know the host's name, for", path);
    } else if (word == "include") {
      read_file(path, depth + 1);
    } else {
      read_directory(path, depth + 1);
    }
    return true;
  }

  Audit& audit_;
  const Visit& visit_;
  std::set<std::string> seen_;
};

}  // namespace

void for_each_sudoers_line(
    Audit& audit, const std::function<void(std::string_view line, std::string_view path)>& visit) {
  SudoersReader reader(audit, visit);
  // Without the main file, these take effect as soon as sudo is installed.
  if (!reader.read_file("/etc/sudoers", 0) && !reader.read_file("/usr/etc/sudoers", 0)) {
    reader.read_directory("/etc/sudoers.d", 0);
  }
}

}  // namespace bellhop::agent::scan
