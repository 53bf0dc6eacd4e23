#include "scan/stages/private_key.hpp"

#include "support/words.hpp"

#include <algorithm>
#include <array>

namespace bellhop::agent::scan {
namespace {

/// Source code, documents, media and what compilers make. They are most of an image, and to open
/// each would take several times as long as the rest of the scan.
// clang-format off
constexpr auto unread_extensions = std::to_array<std::string_view>({
    "a", "adb", "ads", "ali", "bc", "bz2", "c", "cc", "cjs", "class", "cmake", "cpp", "cs",
    "css", "cts", "cu", "cuh", "cxx", "debug", "def", "el", "elc", "ex", "gif", "go", "gz", "h",
    "hh", "hpp", "hs", "htm", "html", "hxx", "ico", "inc", "inl", "ipp", "jar", "java", "jpeg",
    "jpg", "js", "jsx", "ko", "kt", "list", "lua", "m4", "map", "md", "md5sums", "mjs", "mo",
    "mod", "mts", "o", "pas", "pc", "pdf", "ph", "php", "pl", "pm", "png", "po", "pod", "pp",
    "ppu", "proto", "py", "pyc", "pyi", "rb", "rbs", "ri", "rlib", "rmeta", "rs", "rst", "s",
    "scala", "scss", "so", "sty", "svg", "swift", "tcc", "tcl", "td", "tex", "tfm", "ts", "tsx",
    "ttf", "vim", "wasm", "woff", "woff2", "xz", "zip", "zst"});
// clang-format on
static_assert(std::ranges::is_sorted(unread_extensions));

constexpr auto unread_names =
    std::to_array<std::string_view>({"COPYING", "LICENSE", "Makefile", "README", "copyright"});

bool might_be_key(const Entry& entry) {
  constexpr std::uint64_t smallest = 112;  // A bare Ed25519 key has 119 bytes.
  constexpr std::uint64_t largest = 32 << 10;
  const std::string_view name = entry.name();
  const std::size_t dot = name.rfind('.');
  const std::string_view extension = dot == std::string_view::npos ? "" : name.substr(dot + 1);
  if (name.starts_with("id_") || name.ends_with("key") || extension == "pem" ||
      extension == "asc") {
    return true;
  }
  return entry.size() >= smallest && entry.size() <= largest &&
         !std::ranges::binary_search(unread_extensions, extension) &&
         std::ranges::count(unread_names, name) == 0;
}

/// Whether a line's worth of base64 comes soon, as it does not in a text that only speaks of keys.
bool has_key_material(std::string_view rest) {
  constexpr std::size_t room_for_headers = 400;
  constexpr std::size_t min_run = 40;
  std::size_t run = 0;
  rest = rest.substr(0, room_for_headers);
  for (const char each : rest.substr(0, rest.find("-----END"))) {
    const bool is_base64 =
        std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '+' || each == '/';
    run = is_base64 ? run + 1 : 0;
    if (run == min_run) return true;
  }
  return false;
}

bool holds_key(std::string_view text) {
  constexpr std::string_view begin = "-----BEGIN ";
  constexpr std::size_t max_label = 40;
  text = trim(text);
  if (text.starts_with("PuTTY-User-Key-File-")) return true;
  if (text.starts_with("AGE-SECRET-KEY-1") ||
      (text.starts_with("# created: ") && contains(text, "\nAGE-SECRET-KEY-1")))
    return true;

  for (std::size_t at = 0; (at = text.find(begin, at)) != std::string_view::npos; ++at) {
    const std::string_view rest = text.substr(at + begin.size());
    const std::string_view label = rest.substr(0, rest.substr(0, max_label).find('-'));
    if (label.size() > max_label || !contains(label, "PRIVATE KEY")) continue;
    if (at == 0 || has_key_material(rest)) return true;
  }
  return false;
}

bool is_where_samples_are(const Entry& entry) {
  return entry.is_within("/usr/lib") || entry.is_within("/usr/lib64") ||
         entry.is_within("/usr/share") ||
         (entry.is_within("/usr") && contains(entry.path(), "/test"));
}

}  // namespace

void private_key(Audit& audit, Entry& entry) {
  if (!entry.is_file() || !might_be_key(entry)) return;
  const std::string_view head = entry.head(audit);
  if (!holds_key(head)) {
    const bool is_text = !head.empty() && head.find('\0') == std::string_view::npos;
    if (is_text) entry.admit_unread_rest(audit);
  } else if (is_where_samples_are(entry)) {
    audit.add_finding(Severity::medium, entry.path(),
                      "It holds a private key, which here is often a package's sample.");
  } else {
    audit.add_finding(Severity::high, entry.path(), "It holds a private key.");
  }
}

}  // namespace bellhop::agent::scan
