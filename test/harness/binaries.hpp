#pragma once

#include "harness/program.hpp"

namespace bellhop::test {

/// The built agent with `mark` after its end, where it changes nothing but the hash.
std::string another_build(std::string_view mark = "next");

/// By `sha256sum`.
std::string sha256_of(std::string_view bytes);

struct AgentCopy {
  AgentCopy() { std::filesystem::copy_file(BELLHOP_AGENT, path); }

  Folder bin;
  std::string path = bin / "bellhop-agent";
};

/// An agent with `update` on, which runs from a copy of its own.
struct Updatable : AgentCopy, RunningAgent {
  /// `wrapper` is a command that is to execute it.
  explicit Updatable(Words flags = {}, Words wrapper = {});
};

}  // namespace bellhop::test
