#pragma once

#include <bellhop/methods/exec.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <array>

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
};
BOOST_DESCRIBE_STRUCT(JobInfo, (), (job, pid, cmd, title, detached, running))

namespace methods {

inline constexpr std::array<std::string_view, 2> output_channels = {"stdout", "stderr"};

/// Its place among those. Nothing for a channel from a later agent.
std::optional<std::size_t> output_index(std::string_view channel);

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

struct AttachParams : JobParams {
  std::optional<std::uint64_t> stdout_offset;
  std::optional<std::uint64_t> stderr_offset;
};
BOOST_DESCRIBE_STRUCT(AttachParams, (JobParams), (stdout_offset, stderr_offset))

struct Attached : ExecStarted {
  std::optional<bool> terminal;
};
BOOST_DESCRIBE_STRUCT(Attached, (ExecStarted), (terminal))

/// The totals show a loss at the very end, which no later offset could.
struct AttachResult : Outcome {
  std::optional<std::uint64_t> stdout_bytes;
  std::optional<std::uint64_t> stderr_bytes;
};
BOOST_DESCRIBE_STRUCT(AttachResult, (Outcome), (stdout_bytes, stderr_bytes))

struct InputParams : JobParams {
  std::string writer;
  std::uint64_t sequence = 0;
  std::optional<bool> end;
  std::optional<std::int32_t> pid;
};
BOOST_DESCRIBE_STRUCT(InputParams, (JobParams), (writer, sequence, end, pid))

struct InputResult {
  std::uint64_t bytes_written = 0;
};
BOOST_DESCRIBE_STRUCT(InputResult, (), (bytes_written))

struct SignalParams : JobParams {
  json::value signal;  ///< A name or a number.
  std::optional<bool> tree;
};
BOOST_DESCRIBE_STRUCT(SignalParams, (JobParams), (signal, tree))

struct ResizeParams : JobParams, TerminalSize {};
BOOST_DESCRIBE_STRUCT(ResizeParams, (JobParams, TerminalSize), ())

struct JobList {
  std::vector<json::value> jobs;
};
BOOST_DESCRIBE_STRUCT(JobList, (), (jobs))

/// To and from an element of `JobList::jobs`.
json::value encode_job(const JobInfo& job);
JobInfo decode_job(const json::value& job);

}  // namespace methods
}  // namespace bellhop
