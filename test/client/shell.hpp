#pragma once

#include "harness/program.hpp"

namespace bellhop::test {

/// The built command, against an agent of its own.
struct Shell : RunningAgent {
  Words command(Words words) const {
    words.insert(words.begin(), {BELLHOP_COMMAND, "-c", socket});
    return words;
  }

  Program::Result bellhop(Words words, std::string_view input = {}) const {
    return Program(command(std::move(words)), input).wait();
  }

  /// Runs a script here, in `files`, where `bellhop` is the command.
  Program::Result script(const std::string& text) const {
    const std::string prelude = R"(cd "$1"; export BELLHOP_ADDRESS=$2; bellhop() { "$0" "$@"; }; )";
    return Program({"sh", "-c", prelude + text, BELLHOP_COMMAND, files.path(), socket}).wait();
  }

  /// The output of a command that must succeed.
  std::string output(Words words) const {
    const Program::Result result = bellhop(std::move(words));
    CHECK_MESSAGE(result.status == 0, result.err);
    return result.out;
  }

  /// The exit status, and what was said on standard error.
  std::string complaint(Words words) const {
    const Program::Result result = bellhop(std::move(words));
    return std::to_string(result.status) + " " + result.err;
  }

  Folder files;
};

}  // namespace bellhop::test
