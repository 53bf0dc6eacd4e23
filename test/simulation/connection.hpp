#pragma once

#include "rpc/client/client_session.hpp"
#include "rpc/server/server_connection.hpp"
#include "simulation/protocol_checker.hpp"
#include "simulation/random.hpp"

namespace bellhop::test::simulation {

/// One session's socket. It does only what the session has asked for, as a real link does, so a
/// wake-up that is forgotten shows as a deadlock.
class SimulatedLink final : public rpc::Link {
 public:
  /// `capacity` is how many bytes may be on their way from here.
  SimulatedLink(Side side, rpc::Connection& connection, ProtocolChecker& checker, const Time& clock,
                std::size_t capacity)
      : side_(side),
        connection_(connection),
        checker_(checker),
        clock_(clock),
        capacity_(capacity) {}

  void start() { connection_.attach(*this); }

  // Each says whether anything happened.
  bool write(std::size_t maximum);
  bool read(SimulatedLink& from, std::size_t maximum);
  bool fire_timers();

  /// The session hears of it now, and the other one once it has read all that was on its way.
  void cut() { connection_.on_lost("it was cut"); }

  Time now() const override { return clock_; }

 private:
  void flush() override { is_writing_ = true; }
  void resume_reading() override { is_reading_ = true; }
  void wake_by(Time time) override { wake_at_ = std::min(wake_at_, time); }
  void close() override { is_closed_ = true; }

  Side side_;
  rpc::Connection& connection_;
  ProtocolChecker& checker_;
  const Time& clock_;
  std::size_t capacity_;
  std::string under_way_;
  Time wake_at_ = never;
  bool is_reading_ = true;
  bool is_writing_ = false;
  bool is_closed_ = false;
};

/// A client and a server, and the bytes between them.
class Connection {
 public:
  Connection(const std::shared_ptr<rpc::ServerContext>& server, const Time& clock,
             std::size_t capacity, const ConnectOptions& options);

  rpc::ClientSession& client() { return client_; }
  Time now() const { return links_[client_side].now(); }
  const ProtocolChecker& checker() const { return checker_; }

  /// One short read or write, unless that side is stalled.
  void step(Random& random);
  void stall(Random& random) { stalls_[random.below(2)] = random.size_up_to(60); }
  void cut(Side side);

  /// Moves all that can move, and says whether that was anything.
  bool flow();
  bool fire_timers();

  /// Set once there is a good reason for it to be lost.
  bool may_be_lost = false;

 private:
  ProtocolChecker checker_;
  std::size_t capacity_;
  rpc::ClientSession client_;
  rpc::ServerConnection server_;
  std::array<SimulatedLink, 2> links_;
  std::array<std::size_t, 2> stalls_{};
};

}  // namespace bellhop::test::simulation
