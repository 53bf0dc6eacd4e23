#pragma once

#include <string_view>

namespace bellhop::command {

/// A line on standard error that is redrawn in place. The destructor erases it.
class StatusLine {
 public:
  StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { wipe(); }

  /// Whether to show one: only on a terminal, and not from a background job.
  bool is_wanted() const;
  bool is_drawn() const { return is_drawn_; }

  /// The last column is left free, or the line would wrap.
  static std::size_t width();

  void draw(std::string_view text);
  void wipe();

 private:
  bool is_terminal_;
  bool is_drawn_ = false;
};

}  // namespace bellhop::command
