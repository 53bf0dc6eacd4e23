#pragma once

#include "rpc/client/client_session.hpp"
#include "rpc/client/hello_probe.hpp"
#include "rpc/client/key_chain.hpp"
#include "rpc/strand.hpp"
#include "support/wake_timer.hpp"
#include "transport/dial.hpp"

#include <bellhop/transport.hpp>

#include <atomic>
#include <list>
#include <memory>
#include <variant>

namespace bellhop::rpc {

/// Gives a client's calls a connection. While there is none, it holds them, dials and
/// authenticates.
///
/// Everything here runs on its strand.
class Connector : public std::enable_shared_from_this<Connector> {
 public:
  /// An address to dial, or a transport that serves for one connection.
  using Target = std::variant<Address, Transport>;

  Connector(const Strand& strand, Target target, const detail::ConnectValues& options);

  const Strand& strand() const { return strand_; }

  /// Any thread may call it.
  std::uint64_t bytes_transferred() const { return bytes_transferred_; }

  /// Starts the handshake over the transport, unless it has begun.
  void use_transport();

  void submit(const std::shared_ptr<ClientCall>& call);
  void cancel(ClientCall& call);
  void close(const Error& reason);

 private:
  struct Waiting {
    std::shared_ptr<ClientCall> call;
    Time since;
    Time until;
    std::size_t bytes;
  };

  bool must_check_connection() const;
  void hold(const std::shared_ptr<ClientCall>& call);
  void start(const std::shared_ptr<ClientCall>& call);
  void start_dialling();
  void redial_for_waiting();
  void dial();
  std::shared_ptr<Connection> start_session();
  std::string target_name() const { return address_ ? address_->str() : "the transport"; }
  void probe_again();
  void stop_probing();
  void retry();
  void on_socket(Socket socket, std::string_view early);
  void on_ready();
  void on_end(const Error& reason);
  void on_failed_attempt(ConnectStep step, const Error& reason);
  void on_timer();
  void allow_whole_deadlines();
  void wake_by(Time time);

  /// Fails and forgets each waiting call for which `error_for` gives an error.
  template <class ErrorFor>
  void fail_waiting(ErrorFor error_for);
  void abort_attempt();
  void stop_dialling();
  ConnectStep current_step() const;
  std::string_view current_obstacle() const;
  const Waiting* find_connect_call() const;
  Error failure_at(ConnectStep step, const Error& reason) const;
  Error out_of_time(const Waiting& waiting, Time now) const;

  Strand strand_;
  std::optional<Address> address_;
  std::optional<Transport> transport_;      // Until it is used.
  std::optional<Error> transport_failure_;  // Why its handshake failed, for later calls.
  detail::ConnectValues options_;
  KeyChain keys_;
  std::optional<Error> closed_;

  std::shared_ptr<transport::Dial> dial_;
  std::shared_ptr<ClientSession> session_;
  bool connected_ = false;
  std::atomic<std::uint64_t> bytes_transferred_ = 0;
  std::optional<HelloProbe> hello_probe_;
  Time probe_at_ = never;

  std::list<Waiting> waiting_;  // For a connection, or for the check of one.
  std::size_t waiting_bytes_ = 0;
  std::optional<Error> last_failure_;
  Time attempt_started_;
  Duration dial_timeout_{};
  Duration auth_pause_{};
  Time retry_at_ = never;
  WakeTimer timer_;
};

}  // namespace bellhop::rpc
