#include "command_line.hpp"

#include "output.hpp"
#include "support/posix.hpp"

#include <bellhop/version.hpp>

#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cmath>
#include <sstream>

namespace bellhop::command {
namespace {

constexpr unsigned line_width = 100;

std::vector<const Subcommand*> all_subcommands() {
  std::vector<const Subcommand*> all;
  for (const auto group :
       {agent_subcommands(), call_subcommands(), exec_subcommands(), job_subcommands(),
        transfer_subcommands(), file_subcommands(), name_subcommands(), scan_subcommands(),
        forward_subcommands(), dial_subcommands(), machine_subcommands()}) {
    for (const Subcommand& subcommand : group) all.push_back(&subcommand);
  }
  return all;
}

const Subcommand& find_subcommand(std::string_view name) {
  for (const Subcommand* subcommand : all_subcommands()) {
    if (subcommand->name == name) return *subcommand;
  }
  throw UsageError(fmt::format("there is no command \"{}\"", name));
}

po::options_description common_options() {
  po::options_description options("Options of every command", line_width);
  // clang-format off
  options.add_options()
    ("connect,c", po::value<std::string>()->value_name("ADDRESS"),
     "unix:PATH, firecracker:PATH:PORT or vsock:CID:PORT (default: $BELLHOP_ADDRESS, else the "
     "agent's own default)")
    ("key,k", po::value<Words>()->value_name("KEYFILE"),
     "an Ed25519 private key in OpenSSH's format; may be repeated, and each is tried (default: "
     "$BELLHOP_KEY)")
    ("timeout", po::value<std::string>()->value_name("DURATION"),
     "such as 500ms, 30s or 5m; bounds the whole operation, or for exec, the command")
    ("json", "print results as JSON, one to a line")
    ("help,h", "show this help")
    ("version", "show the version of this program");
  // clang-format on
  return options;
}

void show_help(const Subcommand* subcommand, const po::options_description& options) {
  std::ostringstream help;
  if (subcommand != nullptr) {
    help << fmt::format("Usage: bellhop {} {}\n\n{}.\n", subcommand->name, subcommand->usage,
                        subcommand->summary);
  } else {
    help << "Usage: bellhop [OPTION]... COMMAND\n\n"
         << "Talks to a bellhop-agent.\n"
         << "Example: bellhop -c firecracker:/run/vm/v.sock:1024 exec uname -a\n\nCommands:\n";
    for (const Subcommand* each : all_subcommands()) {
      help << fmt::format("  {:<10}{}\n", each->name, each->summary);
    }
    help << '\n';
  }
  help << options;
  print(help.str());
}

/// For Program_options: takes the first operand and all after it as they are. A single word is left
/// alone, since that is also how it asks whether an option's value is itself an option.
std::vector<po::option> take_rest(Words& words) {
  std::vector<po::option> operands;
  if (words.size() < 2 || words.front().starts_with('-')) return operands;
  for (const std::string& word : std::exchange(words, {})) {
    po::option& operand = operands.emplace_back("", Words{word});
    operand.original_tokens = {word};
    operand.position_key = INT_MAX;  // No option before it may take it for a value.
  }
  return operands;
}

}  // namespace

bool CommandLine::parse(const Words& words) {
  const po::options_description common = common_options();
  operands_ = read_options(words, common, true);

  po::options_description known(line_width);
  if (!operands_.empty()) {
    subcommand_ = &find_subcommand(operands_.front());
    if (subcommand_->add_options != nullptr) {
      po::options_description own("Options", line_width);
      subcommand_->add_options(own);
      known.add(own);
    }
    known.add(common);
    operands_ = read_options(Words(operands_.begin() + 1, operands_.end()), known,
                             subcommand_->runs_command());
  }

  if (options_.contains("help")) {
    show_help(subcommand_, subcommand_ != nullptr ? known : common);
    return false;
  }
  if (options_.contains("version")) {
    print(fmt::format("bellhop {}\n", version()));
    return false;
  }
  if (subcommand_ == nullptr) throw UsageError("no command was given");
  if (operands_.size() < subcommand_->least_operands) {
    throw UsageError(
        fmt::format("too few arguments for: {} {}", subcommand_->name, subcommand_->usage));
  }
  if (operands_.size() > subcommand_->most_operands) {
    throw UsageError(
        fmt::format("unexpected argument \"{}\"", operands_[subcommand_->most_operands]));
  }
  return true;
}

/// Stores the options and gives the operands.
Words CommandLine::read_options(const Words& words, const po::options_description& known,
                                bool stop_at_operand) {
  po::command_line_parser parser(words);
  // An abbreviation that works today could become ambiguous in the next release.
  parser.options(known).style(po::command_line_style::unix_style ^
                              po::command_line_style::allow_guessing);
  if (stop_at_operand) parser.extra_style_parser(take_rest);
  const po::parsed_options parsed = parser.run();

  po::variables_map given;
  po::store(parsed, given);
  if (given.contains("key")) {  // Before and after the command, they add up.
    std::ranges::copy(given["key"].as<Words>(), std::back_inserter(key_files_));
  }
  for (auto& [name, value] : given) options_.insert_or_assign(name, std::move(value));
  return po::collect_unrecognized(parsed.options, po::include_positional);
}

Address CommandLine::address() const {
  if (options_.contains("connect")) return options_["connect"].as<std::string>();
  const std::string_view variable = environment_variable("BELLHOP_ADDRESS");
  return variable.empty() ? Address::standard() : Address(variable);
}

Words CommandLine::key_files() const {
  const std::string variable(environment_variable("BELLHOP_KEY"));
  return key_files_.empty() && !variable.empty() ? Words{variable} : key_files_;
}

Context CommandLine::context() const {
  Context context{Agent(), options_, operands_, std::nullopt};
  if (options_.contains("timeout")) {
    context.timeout = parse_duration(options_["timeout"].as<std::string>());
  }
  return context;
}

Duration parse_duration(std::string_view text) {
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>(
      {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}});

  double count = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
  for (const auto& [name, milliseconds] : units) {
    if (error == std::errc() && count >= 0 && std::string_view(end, text.end()) == name) {
      const auto most = static_cast<double>(longest_wait.count());
      return Duration(static_cast<Duration::rep>(std::ceil(std::min(count * milliseconds, most))));
    }
  }
  throw UsageError(fmt::format("\"{}\" is not a duration, such as 500ms, 30s or 5m", text));
}

}  // namespace bellhop::command
