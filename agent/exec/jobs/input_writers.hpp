#pragma once

#include "exec/io/input_pipe.hpp"
#include "exec/jobs/saved_command.hpp"

#include <cstdint>
#include <list>
#include <memory>
#include <string>

namespace bellhop::agent::exec {

/// Remembers how much of each client's latest input has been written to a job. Input that is sent
/// again after a reset is then written only once.
class InputWriters {
 public:
  using Progress = InputPipe::Progress;

  /// A new `sequence` abandons the writer's previous input. An earlier `sequence` has nothing left
  /// to write.
  std::shared_ptr<Progress> resume(const std::string& name, std::uint64_t sequence);

  // For an update.
  std::vector<SavedWriter> save() const;
  void restore(const std::vector<SavedWriter>& saved);

 private:
  struct Writer {
    std::string name;
    std::uint64_t sequence;
    std::shared_ptr<Progress> progress = std::make_shared<Progress>();
  };

  std::list<Writer> writers_;  // The latest first.
};

}  // namespace bellhop::agent::exec
