#include "command/display/output.hpp"

#include "command/display/colour.hpp"
#include "os/posix.hpp"

#include <bellhop/bytes.hpp>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <unistd.h>

#include <array>
#include <ctime>
#include <iostream>

namespace bellhop::command {

void print(std::string_view bytes) { write_all(STDOUT_FILENO, bytes, "standard output"); }

void print_json(const json::value& value) {
  // JSON escapes the controls below the space, but not DEL or those from U+0080 to U+009F.
  std::string line;
  for (const char character : json::serialize(value)) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_c1 = byte >= 0x80 && byte <= 0x9F && line.ends_with('\xC2');
    if (is_c1) line.pop_back();
    if (is_c1 || byte == 0x7F) {
      line += fmt::format("\\u{:04x}", byte);
    } else {
      line += character;
    }
  }
  print(line + '\n');
}

std::string size_text(double bytes) {
  const char* unit = "B";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (bytes < 1000) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{:.{}f} {}", bytes, *unit == 'B' ? 0 : 1, unit);
}

std::string utc_text(std::chrono::sys_seconds time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm parts{};
  if (::gmtime_r(&seconds, &parts) == nullptr) return "?";
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

void print_error(std::string_view message) { std::cerr << "bellhop: " + printable(message) + '\n'; }

void report(std::string_view message, std::string_view advice) {
  std::string text =
      paint(Colour::red, "bellhop:", STDERR_FILENO) + ' ' + printable(message) + '\n';
  if (!advice.empty()) text.append(advice) += '\n';
  std::cerr << text;
}

}  // namespace bellhop::command
