#pragma once

#include <bellhop/methods/exec.hpp>

namespace bellhop::agent::exec {

/// What a later agent knows of a job that has ended: all but its output. It is part of `Handover`
/// and of the journal.
struct FinishedJob {
  std::string job;
  std::int32_t pid = 0;
  Bytes cmd;
  Bytes title;
  std::string fingerprint;
  bool terminal = false;
  bool takes_input = false;
  Outcome outcome;
  std::uint64_t stdout_bytes = 0;
  std::uint64_t stderr_bytes = 0;
  std::uint64_t expires_in_ms = 0;
};
BOOST_DESCRIBE_STRUCT(FinishedJob, (),
                      (job, pid, cmd, title, fingerprint, terminal, takes_input, outcome,
                       stdout_bytes, stderr_bytes, expires_in_ms))

}  // namespace bellhop::agent::exec
