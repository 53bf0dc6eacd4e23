#pragma once

#include "exec/process/finished_job.hpp"
#include "exec/process/saved_process.hpp"

namespace bellhop::agent::exec {

/// The bytes that a job keeps of one channel. They are in the handover's file, before its JSON.
struct SavedChannel {
  std::uint64_t position = 0;
  std::uint64_t size = 0;
  std::uint64_t sent = 0;  ///< All before this offset of the channel has been sent to some reader.
};
BOOST_DESCRIBE_STRUCT(SavedChannel, (), (position, size, sent))

/// How far the latest `exec.input` of one client has come.
struct SavedWriter {
  std::string name;
  std::uint64_t sequence = 0;
  std::uint64_t written = 0;
  bool is_over = false;
};
BOOST_DESCRIBE_STRUCT(SavedWriter, (), (name, sequence, written, is_over))

/// All that an update passes on of one command. It is part of `Handover`. The fields of
/// `FinishedJob` are filled in for a running command too.
struct SavedCommand : FinishedJob {
  SavedProcess process = {};

  /// False for a command that is listed only for its background processes. What follows is then
  /// unused.
  bool is_job = true;

  bool is_recording = false;  ///< More of its output may come.
  bool is_lossless = false;
  std::uint64_t reserved_bytes = 0;
  std::vector<SavedChannel> channels = {};
  std::vector<SavedWriter> writers = {};

  /// For the job `main` while it records: what each channel has yet to pass on to the console.
  std::optional<std::vector<Bytes>> unwritten = {};
};
BOOST_DESCRIBE_STRUCT(SavedCommand, (FinishedJob),
                      (process, is_job, is_recording, is_lossless, reserved_bytes, channels,
                       writers, unwritten))

}  // namespace bellhop::agent::exec
