#include "monitor/console_log.hpp"

#include "library/sandbox/state/layout.hpp"
#include "os/file.hpp"
#include "support/words.hpp"

namespace bellhop::monitor {
namespace {

constexpr std::size_t console_bytes_kept = 64 << 10;

}  // namespace

ConsoleLog::ConsoleLog() : file_(sandbox::create_private(sandbox::layout::console)) {}

void ConsoleLog::append(std::string_view bytes) try {
  std::size_t unchanged = text_.size();
  text_ += bytes;
  if (text_.size() > 2 * console_bytes_kept) {
    text_.erase(0, text_.size() - console_bytes_kept);
    unchanged = 0;
  }
  write_at(file_, unchanged, std::string_view(text_).substr(unchanged), sandbox::layout::console);
  if (unchanged == 0) set_size(file_, text_.size(), sandbox::layout::console);
} catch (const Error&) {  // NOLINT(*-empty-catch)
}

std::optional<std::string> ConsoleLog::find_panic() const {
  const std::size_t start = text_.rfind("Kernel panic - ");
  if (start == std::string::npos) return std::nullopt;
  std::string_view rest = std::string_view(text_).substr(start, 200);
  return std::string(trim(cut(rest, '\n')));
}

bool ConsoleLog::has_halted() const {
  const std::string_view text = trim(text_);
  const std::string_view line = text.substr(text.rfind('\n') + 1);
  return contains(line, "reboot: ") && contains(line, "System halted");
}

}  // namespace bellhop::monitor
