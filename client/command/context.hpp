#pragma once

#include "support/time.hpp"

#include <bellhop/agent.hpp>

#include <boost/program_options/variables_map.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace bellhop::command {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The connection, the options and the operands that a subcommand runs with.
struct Context {
  std::string_view name;  ///< Of the subcommand.
  Agent agent;
  po::variables_map options;
  Words operands;
  std::optional<Duration> timeout;
  Time started = Clock::now();
  std::optional<Address> address = {};
  std::optional<std::string> sandbox_id = {};  ///< If the address named a sandbox.

  /// Whether the subcommand is an action of `sandbox`.
  bool is_launcher() const { return name.starts_with("sandbox "); }

  /// Whether the option `name` was given.
  bool flag(const char* name) const { return options.contains(name); }

  /// The value of an option that takes one.
  std::optional<std::string> text(const char* name) const {
    return flag(name) ? std::optional(options[name].as<std::string>()) : std::nullopt;
  }

  /// The values of an option that may be repeated.
  Words words(const char* name) const { return flag(name) ? options[name].as<Words>() : Words(); }

  /// When `--timeout` runs out.
  Time deadline() const { return timeout ? expiry(started, *timeout) : never; }

  /// Adds what is left of `--timeout` to the options of a call.
  template <class Options = CallOptions>
  Options with_deadline(Options call_options = Options()) const {
    if (timeout) call_options.deadline(time_left(deadline()));
    return call_options;
  }

  /// Also adds the user of `-u`, which only file calls take.
  template <class Options>
  Options with_user_and_deadline(Options call_options = Options()) const {
    if (const auto user = text("user")) call_options.user(*user);
    return with_deadline(std::move(call_options));
  }
};

}  // namespace bellhop::command
