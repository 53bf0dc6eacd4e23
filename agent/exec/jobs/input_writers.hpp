#pragma once

#include "exec/io/input_pipe.hpp"

#include <cstdint>
#include <list>
#include <memory>
#include <string>

namespace bellhop::agent::exec {

/// How far each recent writer to a job got with its latest piece of input, so that a piece which is
/// sent again after a reset is written once.
class InputWriters {
 public:
  using Progress = InputPipe::Progress;

  /// A new `sequence` gives up the writer's last piece. An earlier one has nothing left to do.
  std::shared_ptr<Progress> resume(const std::string& name, std::uint64_t sequence);

 private:
  struct Writer {
    std::string name;
    std::uint64_t sequence;
    std::shared_ptr<Progress> progress = std::make_shared<Progress>();
  };

  std::list<Writer> writers_;  // The latest first.
};

}  // namespace bellhop::agent::exec
