#include "command/display/progress_bar.hpp"

#include "command/display/output.hpp"

#include <fmt/format.h>

#include <cmath>

namespace bellhop::command {
namespace {

using namespace std::chrono_literals;

constexpr auto between_drawings = 50ms;
constexpr auto rate_span = 5s;

std::string clock_text(double seconds) {
  if (!(seconds < 100 * 3600)) return "-:--";
  const auto whole = static_cast<int>(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

/// An entry takes about as long as 64 KiB, so a tree of small files is not done when its bytes are.
double work_of(std::uint64_t bytes, std::uint64_t entries) {
  return static_cast<double>(bytes) + static_cast<double>(entries) * (64 << 10);
}

double work_done(const TransferProgress& progress) {
  return work_of(progress.bytes, progress.entries);
}

}  // namespace

void ProgressBar::show(const TransferProgress& progress) {
  const Time now = Clock::now();
  const bool is_last = progress.total_entries > 0 && progress.entries == progress.total_entries;
  const bool is_early =
      line_.is_drawn() && !is_last && now < recent_.back().time + between_drawings;
  if (is_early || !line_.is_wanted()) return;

  recent_.push_back({now, progress});
  while (recent_.size() > 2 &&
         (recent_[1].progress.counting || recent_[1].time < now - rate_span)) {
    recent_.pop_front();
  }
  line_.draw(describe(StatusLine::width()));
}

std::string ProgressBar::describe(std::size_t width) const {
  const auto& [then, before] = recent_.front();
  const auto& [now, progress] = recent_.back();
  const std::string total = size_text(static_cast<double>(progress.total_bytes));
  if (progress.counting) {
    return fmt::format("counting: {} entries, {}", progress.total_entries, total);
  }

  const double seconds = std::max(std::chrono::duration<double>(now - then).count(), 1e-3);
  const auto bytes = static_cast<double>(progress.bytes);
  const std::string rate =
      size_text(std::max(bytes - static_cast<double>(before.bytes), 0.0) / seconds) + "/s";
  if (progress.total_entries == 0) return fmt::format("{}  {}", size_text(bytes), rate);

  const double all = work_of(progress.total_bytes, progress.total_entries);
  const double share = std::min(work_done(progress) / all, 1.0);
  const double pace = std::max(work_done(progress) - work_done(before), 1.0) / seconds;
  const std::string figures =
      fmt::format("{:3.0f}%  {:>9} of {}  {:>11}  {} left", std::floor(100 * share),
                  size_text(bytes), total, rate, clock_text((1 - share) * all / pace));
  const std::size_t cells = std::min<std::size_t>(width - std::min<std::size_t>(width, 60), 40);
  const std::string filled(static_cast<std::size_t>(share * static_cast<double>(cells)), '#');
  return cells == 0 ? figures : fmt::format("[{:<{}}] {}", filled, cells, figures);
}

}  // namespace bellhop::command
