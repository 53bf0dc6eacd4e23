#pragma once

#include <boost/describe/enum.hpp>
#include <boost/system/error_code.hpp>
#include <boost/system/system_error.hpp>

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace bellhop {

enum class Errc : std::uint8_t {
  // The server answers with one of these and hangs up.
  malformed = 1,
  frame_too_large,
  unsupported_version,
  unknown_method,
  unauthenticated,
  too_many_clients,

  // These end one call.
  invalid_params = 32,
  not_found,
  permission_denied,
  already_exists,
  too_large,
  busy,
  timeout,
  cancelled,
  unsupported,
  io,
  internal,
  stopped,      ///< The server stopped before the call had ended.
  lost,         ///< What the call refers to was ended by a restart of the server.
  other = 127,  ///< A code of your own, or one from a later version: see `Error::name`.

  // These arise in the client and never cross the wire.
  unreachable = 128,  ///< No connection could be made.
  disconnected,       ///< The connection ended or fell silent.
  bad_reply,          ///< The server broke the protocol, or a result has the wrong shape.
  closed,             ///< The client was closed, or the stream is over.
};

BOOST_DESCRIBE_ENUM(Errc, malformed, frame_too_large, unsupported_version, unknown_method,
                    unauthenticated, too_many_clients, invalid_params, not_found, permission_denied,
                    already_exists, too_large, busy, timeout, cancelled, unsupported, io, internal,
                    stopped, lost, other, unreachable, disconnected, bad_reply, closed)

const boost::system::error_category& error_category() noexcept;
boost::system::error_code make_error_code(Errc code) noexcept;

/// How far a failed call got.
enum class Delivery : std::uint8_t {
  not_sent,  ///< The server never saw it, so it is safe to retry.
  unknown,   ///< It may or may not have run.
  answered,  ///< The error is the server's answer, or is about that answer.
};

/// The steps of making a connection, in order.
enum class ConnectStep : std::uint8_t {
  none,    ///< The error is not about connecting.
  socket,  ///< Connecting the socket.
  vmm,     ///< Asking a VMM for a port of its guest, with the line `CONNECT`.
  hello,
  auth,
};
BOOST_DESCRIBE_ENUM(ConnectStep, none, socket, vmm, hello, auth)

/// A failure, on either side. A handler throws one to choose what its caller sees.
class Error : public boost::system::system_error {
 public:
  Error(Errc code, std::string message);

  /// Takes a code by its name on the wire, such as "not_found" or "x.out_of_paper".
  Error(std::string_view name, std::string message);

  /// A failed system call, which reads "`action`: the reason".
  static Error from_errno(int number, std::string_view action);

  /// The error that an operation completed with, which must not be null. Asio's `operation_aborted`
  /// becomes `cancelled`, and any other exception that is not an `Error` becomes `internal`.
  static Error from(const std::exception_ptr& exception);

  Errc errc() const noexcept { return static_cast<Errc>(code().value()); }
  Delivery delivery() const noexcept;
  const std::string& name() const noexcept;

  /// From a server, this is the guest's text, as it came.
  const std::string& message() const noexcept;

  /// The message made `printable`, for a log or a terminal.
  const char* what() const noexcept override;

  /// Such as "ENOENT", or empty. It is a name because the numbers differ between machines.
  const std::string& errno_name() const noexcept;

  /// The param at fault, or empty.
  const std::string& field() const noexcept;

  /// The step at which a connection could not be made.
  ConnectStep connect_step() const noexcept;

  /// Whether a server hangs up after it has answered with this error.
  bool closes_connection() const noexcept { return errc() < Errc::invalid_params; }

  /// In a handler: whether its caller is to wait, and send the same call again.
  bool asks_for_retry() const noexcept;

  [[nodiscard]] Error with_delivery(Delivery delivery) const;
  [[nodiscard]] Error with_errno_name(std::string name) const;
  [[nodiscard]] Error with_field(std::string field) const;
  [[nodiscard]] Error with_connect_step(ConnectStep step) const;

  /// For a handler's `busy`, if the call is safe to repeat and the obstacle will pass by itself.
  [[nodiscard]] Error with_retry() const;

 private:
  struct Details;
  Error(Errc code, Details details);

  std::shared_ptr<const Details> details_;  // Shared, so that copying an exception cannot throw.
};

}  // namespace bellhop

template <>
struct boost::system::is_error_code_enum<bellhop::Errc> : std::true_type {};
