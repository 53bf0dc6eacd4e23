#pragma once

#include "harness/folder.hpp"
#include "os/fd.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace bellhop::test {

/// Holds another process at a known step: it goes on once it has read a line from `path`.
class Turnstile {
 public:
  Turnstile() {
    checked(::mkfifo(path().c_str(), 0600), "make a FIFO");
    fifo_ = Fd(checked(::open(path().c_str(), O_RDWR | O_CLOEXEC), "open a FIFO"));
  }

  std::string path() const { return folder_ / "turnstile"; }
  void let_one_through() const { write_all(fifo_.get(), "\n", "a FIFO"); }

 private:
  Folder folder_;
  Fd fifo_;
};

}  // namespace bellhop::test
