#pragma once

#include "command/subcommand.hpp"

namespace bellhop::command {

/// Parses `bellhop [OPTION]... COMMAND [OPTION]... [OPERAND]...`. Whatever it throws is a usage
/// error.
class CommandLine {
 public:
  /// Gives false if it has answered `--help` or `--version`, and there is nothing to run.
  bool parse(const Words& words);

  /// Null until the parse has got that far.
  const Subcommand* subcommand() const { return subcommand_; }

  /// From `--connect`, else `BELLHOP_ADDRESS`, else the standard one.
  Address address() const;

  /// If the address is `sandbox:ID`, which `address` does not take.
  std::optional<std::string> sandbox_id() const;

  /// From `--key`, else `fallback` unless that is empty.
  Words key_files(std::string_view fallback) const;

  /// The subcommand's context, with no agent in it yet.
  Context context() const;

 private:
  void choose_action(const po::options_description& common);
  std::string address_text() const;
  Words read_options(const Words& words, const po::options_description& known,
                     bool stop_at_operand);

  const Subcommand* subcommand_ = nullptr;
  po::variables_map options_;
  Words operands_;
  Words key_files_;
};

}  // namespace bellhop::command
