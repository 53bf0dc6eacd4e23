#pragma once

#include "harness/frames.hpp"
#include "harness/loop.hpp"
#include "rpc/connection.hpp"

namespace bellhop::test {

/// Drives a connection with no socket and a simulated clock. The test plays the other side.
class FakeLink final : public rpc::Link {
 public:
  FakeLink(Loop& loop, rpc::Connection& connection, bool crosses_vsock = false);
  FakeLink(const FakeLink&) = delete;
  FakeLink& operator=(const FakeLink&) = delete;
  ~FakeLink() override;

  /// What the connection does not want yet waits here, as it would in a socket.
  void feed(std::string_view bytes);
  void send(const json::value& message) { feed(to_wire(message)); }
  std::size_t unread() const { return input_.size(); }

  /// Takes up to `maximum` bytes of output. Until then, the connection's peer is not reading.
  std::string drain(std::size_t maximum = SIZE_MAX);

  /// The next message, or null if the connection has nothing more to say.
  json::value receive();

  void pass(Duration time);
  void cut();
  bool closed() const { return closed_; }

  Time now() const override { return now_; }

 private:
  void flush() override {}
  bool crosses_vsock() const override { return crosses_vsock_; }
  void resume_reading() override {}
  void wake_by(Time time) override { wake_at_ = std::min(wake_at_, time); }
  void close() override { closed_ = true; }

  Loop& loop_;
  rpc::Connection& connection_;
  bool crosses_vsock_;
  std::string input_;
  std::string output_;
  Time now_;
  Time wake_at_ = never;
  bool closed_ = false;
};

}  // namespace bellhop::test
