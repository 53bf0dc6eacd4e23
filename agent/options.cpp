#include "options.hpp"

#include "runtime/log.hpp"

#include <bellhop/version.hpp>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/variables_map.hpp>
#include <fmt/core.h>

#include <iostream>

namespace bellhop::agent {
namespace {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

/// Signed, because Program_options would read "-1" as a very large unsigned number.
po::typed_value<std::int64_t>* number(std::size_t usual) {
  return po::value<std::int64_t>()->value_name("N")->default_value(
      static_cast<std::int64_t>(usual));
}

po::typed_value<std::int64_t>* number(std::chrono::milliseconds usual) {
  return number(static_cast<std::size_t>(usual.count()));
}

po::options_description describe_options() {
  const ServerOptions::Values usual;
  po::options_description options("Options", 100, 60);
  // clang-format off
  options.add_options()
    ("listen", po::value<Words>()->value_name("ADDRESS"),
     "unix:PATH or vsock:PORT; may be repeated (default: /run/bellhop/agent.sock, or for a user "
     "other than root, under $XDG_RUNTIME_DIR)")
    ("no-auth", po::bool_switch(), "let a vsock listener serve its host without a key")
    ("root", po::value<std::string>()->value_name("DIR")->default_value("/"),
     "confine the fs methods, and only those, to this directory")
    ("env", po::value<Words>()->value_name("K=V"),
     "add to the environment of every command; may be repeated")
    ("max-clients", number(usual.max_clients), "connections at once")
    ("max-calls", number(usual.max_calls), "calls in flight on each connection")
    ("max-jobs", number(256), "commands running at once")
    ("memory-budget-mib", number(usual.memory_budget_mib), "buffers in the whole agent")
    ("client-timeout-ms", number(usual.client_timeout),
     "hang up on a peer that stops inside a message, or stops reading; 0 for never")
    ("idle-timeout-ms", number(usual.idle_timeout),
     "hang up on a peer with nothing in flight; 0 for never")
    ("log-level", po::value<std::string>()->value_name("LEVEL")->default_value("info"),
     "debug, info, warning or error")
    ("help,h", "show this help")
    ("version", "show the version");
  // clang-format on
  return options;
}

class Given {
 public:
  explicit Given(const po::variables_map& values) : values_(values) {}

  Words words(const char* name) const {
    return values_.contains(name) ? values_[name].as<Words>() : Words();
  }
  std::size_t count(const char* name) const { return static_cast<std::size_t>(at_least(1, name)); }
  std::chrono::milliseconds duration(const char* name) const {
    return std::chrono::milliseconds(at_least(0, name));
  }

 private:
  std::int64_t at_least(std::int64_t least, const char* name) const {
    const auto value = values_[name].as<std::int64_t>();
    if (value < least) throw po::error(fmt::format("--{} must be {} or more", name, least));
    return value;
  }

  const po::variables_map& values_;
};

std::vector<Address> parse_listen(const Words& words, bool no_auth) {
  std::vector<Address> addresses(words.begin(), words.end());
  for (const Address& address : addresses) {
    if (address.kind() == Address::Kind::firecracker || address.cid()) {
      throw po::error(fmt::format("{} is an address to dial; the agent listens on vsock:{}",
                                  address.str(), address.port()));
    }
    if (address.kind() == Address::Kind::vsock && !no_auth) {
      throw po::error(fmt::format(
          "{} would serve its host without a key; to allow that, give --no-auth", address.str()));
    }
  }
  return addresses;
}

std::map<std::string, std::string> parse_env(const Words& words) {
  std::map<std::string, std::string> env;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw po::error(fmt::format("--env takes NAME=VALUE, not \"{}\"", word));
    }
    env[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return env;
}

Options interpret(const po::variables_map& values) {
  const Given given(values);
  Options options;
  options.no_auth = values["no-auth"].as<bool>();
  options.listen = parse_listen(given.words("listen"), options.no_auth);
  options.root = values["root"].as<std::string>();
  options.env = parse_env(given.words("env"));
  options.max_jobs = given.count("max-jobs");

  const auto& level_name = values["log-level"].as<std::string>();
  const auto level = parse_log_level(level_name);
  if (!level) {
    throw po::error(
        fmt::format("--log-level is debug, info, warning or error, not \"{}\"", level_name));
  }
  options.log_level = *level;

  options.server.identity(std::string(program_name), std::string(version()))
      .max_clients(given.count("max-clients"))
      .max_calls(given.count("max-calls"))
      .memory_budget_mib(given.count("memory-budget-mib"))
      .client_timeout(given.duration("client-timeout-ms"))
      .idle_timeout(given.duration("idle-timeout-ms"))
      .announce_limit("max_jobs", options.max_jobs)
      .log(Log(options.log_level));
  return options;
}

}  // namespace

std::optional<Options> parse_options(std::span<char*> arguments) {
  const po::options_description known = describe_options();
  // An abbreviation that works today could become ambiguous in the next release.
  const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  const po::parsed_options parsed =
      po::command_line_parser(Words(arguments.begin(), arguments.end()))
          .options(known)
          .style(style)
          .run();
  if (const Words stray = po::collect_unrecognized(parsed.options, po::include_positional);
      !stray.empty()) {
    throw po::error(fmt::format("unexpected argument \"{}\"", stray.front()));
  }
  po::variables_map values;
  po::store(parsed, values);

  if (values.contains("help")) {
    std::cout << "Usage: " << program_name << " [OPTION]...\n\n"
              << "Runs commands and moves files for a host, from inside a microVM.\n"
              << "Example: " << program_name << " --listen vsock:1024 --no-auth\n\n"
              << known;
    return std::nullopt;
  }
  if (values.contains("version")) {
    std::cout << program_name << ' ' << version() << '\n';
    return std::nullopt;
  }
  return interpret(values);
}

}  // namespace bellhop::agent
