#include <bellhop/bytes.hpp>
#include <bellhop/detail/options.hpp>
#include <bellhop/error.hpp>

#include <boost/describe/enum_from_string.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>

#include <cctype>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace bellhop {
namespace {

std::string name_of(Errc code) { return boost::describe::enum_to_string(code, "other"); }

/// Takes only the codes that cross the wire, so that a server cannot pass its error off as one that
/// arose in the client.
Errc wire_code_of(std::string_view name) {
  Errc code = Errc::other;
  boost::describe::enum_from_string(std::string(name).c_str(), code);
  return code < Errc::other && name_of(code) == name ? code : Errc::other;
}

Errc code_of_errno(int number) {
  switch (number) {
    case ENOENT: return Errc::not_found;
    case EACCES:
    case EPERM: return Errc::permission_denied;
    case EEXIST: return Errc::already_exists;
    default: return Errc::io;
  }
}

// NOLINTNEXTLINE(*-virtual-class-destructor): as its base, it is never deleted through one.
class Category final : public boost::system::error_category {
 public:
  const char* name() const noexcept override { return "bellhop"; }
  std::string message(int code) const override { return name_of(static_cast<Errc>(code)); }

  boost::system::error_condition default_error_condition(int code) const noexcept override {
    namespace errc = boost::system::errc;
    switch (static_cast<Errc>(code)) {
      case Errc::cancelled: return errc::operation_canceled;
      case Errc::timeout: return errc::timed_out;
      default: return {code, *this};
    }
  }
};

}  // namespace

const boost::system::error_category& error_category() noexcept {
  static const Category category;
  return category;
}

boost::system::error_code make_error_code(Errc code) noexcept {
  return {static_cast<int>(code), error_category()};
}

struct Error::Details {
  std::string name;
  std::string message;
  std::string errno_name = {};
  std::string field = {};
  Delivery delivery = Delivery::not_sent;
  ConnectStep connect_step = ConnectStep::none;
  bool asks_for_retry = false;
  std::string shown = printable(message);
};

Error::Error(Errc code, Details details)
    : system_error(make_error_code(code)),
      details_(std::make_shared<const Details>(std::move(details))) {}

Error::Error(Errc code, std::string message)
    : Error(code, Details{name_of(code), std::move(message)}) {}

Error::Error(std::string_view name, std::string message)
    : Error(wire_code_of(name), Details{std::string(name), std::move(message)}) {}

Error Error::from_errno(int number, std::string_view action) {
  std::string reason = std::generic_category().message(number);
  reason[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(reason[0])));
  const char* name = ::strerrorname_np(number);
  return Error(code_of_errno(number), fmt::format("{}: {}", action, reason))
      .with_errno_name(name != nullptr ? name : "");
}

Error Error::from(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const boost::system::system_error& error) {
    if (error.code() != boost::system::errc::operation_canceled) {
      return {Errc::internal, error.what()};
    }
    return Error(Errc::cancelled, "the operation was cancelled").with_delivery(Delivery::unknown);
  } catch (const std::exception& error) {
    return {Errc::internal, error.what()};
  } catch (...) {
    return {Errc::internal, "something was thrown that is not a std::exception"};
  }
}

ConnectStep Error::connect_step() const noexcept { return details_->connect_step; }
Delivery Error::delivery() const noexcept { return details_->delivery; }
const std::string& Error::name() const noexcept { return details_->name; }
const std::string& Error::message() const noexcept { return details_->message; }
const char* Error::what() const noexcept { return details_->shown.c_str(); }
const std::string& Error::errno_name() const noexcept { return details_->errno_name; }
const std::string& Error::field() const noexcept { return details_->field; }

bool Error::asks_for_retry() const noexcept { return details_->asks_for_retry; }

Error Error::with_retry() const {
  Details details = *details_;
  details.asks_for_retry = true;
  return {errc(), std::move(details)};
}

Error Error::with_delivery(Delivery delivery) const {
  Details details = *details_;
  details.delivery = delivery;
  return {errc(), std::move(details)};
}

Error Error::with_errno_name(std::string name) const {
  Details details = *details_;
  details.errno_name = std::move(name);
  return {errc(), std::move(details)};
}

Error Error::with_connect_step(ConnectStep step) const {
  Details details = *details_;
  details.connect_step = step;
  return {errc(), std::move(details)};
}

void detail::require(bool condition, const char* message) {
  if (!condition) throw Error(Errc::invalid_params, message);
}

Error Error::with_field(std::string field) const {
  Details details = *details_;
  details.field = std::move(field);
  return {errc(), std::move(details)};
}

}  // namespace bellhop
