#pragma once

#include "support/time.hpp"

namespace bellhop::rpc {

/// The I/O and the clock that drive a `Connection`: a socket, another stream, or in a test, a fake.
///
/// Only `write_now` and `write_eagerly` call back into the connection before it returns.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  virtual Time now() const = 0;

  /// The connection has output. The link may let more gather first, to write it all at once.
  virtual void flush() = 0;

  /// Writes as much of the output as needs no wait.
  virtual void write_now() {}

  /// The same, for output whose sender may close the connection next. It uses all the room that the
  /// link can make.
  virtual void write_eagerly() { write_now(); }

  /// Whether it can write the connection's `piped_output`. If not, there must never be any.
  virtual bool takes_pipes() const { return false; }

  /// Whether its bytes cross a VM's vsock device, where each write is costly and bulk is slow.
  virtual bool crosses_vsock() const { return false; }

  /// The connection wants input again.
  virtual void resume_reading() = 0;

  /// Asks for `Connection::on_timer` no later than `time`. It may come earlier.
  virtual void wake_by(Time time) = 0;

  virtual void close() = 0;
};

}  // namespace bellhop::rpc
