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
  std::string_view name;
  Agent agent;
  po::variables_map options;
  Words operands;
  std::optional<Duration> timeout;
  Time started = Clock::now();
  std::optional<Address> address = {};

  bool flag(const char* name) const { return options.contains(name); }

  std::optional<std::string> text(const char* name) const {
    return flag(name) ? std::optional(options[name].as<std::string>()) : std::nullopt;
  }

  Words words(const char* name) const { return flag(name) ? options[name].as<Words>() : Words(); }

  /// When `--timeout` runs out.
  Time limit() const { return timeout ? expiry(started, *timeout) : never; }

  /// `options`, with what is left of `--timeout` as their deadline.
  template <class Options = CallOptions>
  Options bounded(Options options = Options()) const {
    if (timeout) options.deadline(time_left(limit()));
    return options;
  }

  /// The same, and with the user of `-u`.
  template <class Options>
  Options for_files(Options options = Options()) const {
    if (const auto user = text("user")) options.user(*user);
    return bounded(std::move(options));
  }
};

}  // namespace bellhop::command
