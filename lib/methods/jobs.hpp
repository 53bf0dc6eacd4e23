#pragma once

#include <bellhop/method.hpp>
#include <bellhop/methods/jobs.hpp>

#include <array>

namespace bellhop::methods {

inline constexpr std::array<std::string_view, 2> output_channels = {"stdout", "stderr"};

/// In `hello`: `exec.signal` takes `background`.
inline constexpr const char* background_feature = "exec.background";

/// The index of a channel in `output_channels`. Nothing for a channel from a later agent.
std::optional<std::size_t> output_index(std::string_view channel);

struct AttachParams : JobParams {
  std::optional<std::uint64_t> stdout_offset;
  std::optional<std::uint64_t> stderr_offset;
};
BOOST_DESCRIBE_STRUCT(AttachParams, (JobParams), (stdout_offset, stderr_offset))

struct Attached : ExecStarted {
  std::optional<bool> terminal;
};
BOOST_DESCRIBE_STRUCT(Attached, (ExecStarted), (terminal))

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

struct ResizeParams : JobParams, TerminalSize {};
BOOST_DESCRIBE_STRUCT(ResizeParams, (JobParams, TerminalSize), ())

struct SignalResult {
  /// How many background processes of a finished command were not signalled, if any.
  std::optional<std::uint64_t> spared;
};
BOOST_DESCRIBE_STRUCT(SignalResult, (), (spared))

struct JobList {
  std::vector<json::value> jobs;
};
BOOST_DESCRIBE_STRUCT(JobList, (), (jobs))

/// To and from an element of `JobList::jobs`.
json::value encode_job(const JobInfo& job);
JobInfo decode_job(const json::value& job);

inline constexpr Method<StartParams, StartResult> exec_start{"exec.start", {.group = "exec"}};
inline constexpr StreamMethod<AttachParams, AttachResult, Attached> exec_attach{
    "exec.attach", {.group = "exec", .retry_when_busy = true}};
inline constexpr Method<InputParams, InputResult> exec_input{
    "exec.input", {.group = "exec", .deadline = std::chrono::seconds(0), .takes_body = true}};
inline constexpr Method<SignalParams, SignalResult> exec_signal{
    "exec.signal", {.group = "exec", .essential = true}};
inline constexpr Method<ResizeParams> exec_resize{"exec.resize", {.group = "exec"}};
inline constexpr Method<JobParams> exec_remove{"exec.remove", {.group = "exec"}};
inline constexpr Method<void, JobList> exec_list{"exec.list", {.group = "exec"}};

}  // namespace bellhop::methods
