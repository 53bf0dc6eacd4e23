#pragma once

#include "support/time.hpp"

namespace bellhop::rpc {

/// All that a `Session` needs from the world: the bytes of one connection, and the time.
///
/// Only `write_now` calls back into the session before it returns.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  virtual Time now() const = 0;

  /// The session has output. The link lets more gather first, to write it all at once.
  virtual void flush() = 0;

  /// Writes what has gathered, as far as that needs no wait.
  virtual void write_now() {}

  /// Whether it writes the session's `piped_output`. If not, there must never be any.
  virtual bool takes_pipes() const { return false; }

  /// The session wants input again.
  virtual void resume_reading() = 0;

  /// Asks for `on_timer` no later than `time`. It may come earlier.
  virtual void wake_by(Time time) = 0;

  virtual void close() = 0;
};

}  // namespace bellhop::rpc
