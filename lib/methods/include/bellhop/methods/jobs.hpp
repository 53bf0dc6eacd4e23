#pragma once

#include <bellhop/methods/exec.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

namespace bellhop {

/// A command that the agent knows by name.
struct JobInfo {
  std::string job;
  std::int32_t pid = 0;
  Bytes cmd;
  Bytes title;            ///< The start of its command line, for a person.
  bool detached = false;  ///< It outlives connections. Otherwise it belongs to a call.
  bool running = false;
  std::optional<Outcome> outcome = {};  ///< On the wire, its fields stand beside the others.

  /// Once it has finished: how many processes it has left running, if any.
  std::optional<std::uint64_t> background = {};
};
BOOST_DESCRIBE_STRUCT(JobInfo, (), (job, pid, cmd, title, detached, running, background))

namespace methods {

struct StartParams : ExecStreamParams {
  std::optional<std::string> job = {};
  std::optional<bool> lossless = {};
};
BOOST_DESCRIBE_STRUCT(StartParams, (ExecStreamParams), (job, lossless))

struct StartResult : ExecStarted {
  bool started = false;
};
BOOST_DESCRIBE_STRUCT(StartResult, (ExecStarted), (started))

struct JobParams {
  std::string job;
};
BOOST_DESCRIBE_STRUCT(JobParams, (), (job))

/// The totals show a loss at the very end, which no later offset could.
struct AttachResult : Outcome {
  std::optional<std::uint64_t> stdout_bytes;
  std::optional<std::uint64_t> stderr_bytes;
};
BOOST_DESCRIBE_STRUCT(AttachResult, (Outcome), (stdout_bytes, stderr_bytes))

struct SignalParams : JobParams {
  json::value signal;  ///< A name or a number.
  std::optional<bool> tree;
  std::optional<bool> background = {};
};
BOOST_DESCRIBE_STRUCT(SignalParams, (JobParams), (signal, tree, background))

}  // namespace methods
}  // namespace bellhop
