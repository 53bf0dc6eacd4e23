#pragma once

#include "measure.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace measure {

inline pid_t spawn(Words words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  pid_t pid = 0;
  require(::posix_spawn(&pid, pointers[0], nullptr, nullptr, pointers.data(), environ) == 0,
          "cannot start a program");
  return pid;
}

inline void await_success(pid_t pid) {
  int status = 0;
  require(::waitpid(pid, &status, 0) == pid && status == 0, "a program failed");
}

class InputFile {
 public:
  explicit InputFile(const std::string& path) : fd_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    require(fd_ >= 0, "cannot open the file");
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { ::close(fd_); }

  int descriptor() const { return fd_; }

  /// Gives false at the end.
  bool read(std::string& piece) const {
    piece.resize(piece_bytes);
    const ssize_t count = ::read(fd_, piece.data(), piece.size());
    require(count >= 0, "cannot read the file");
    piece.resize(static_cast<std::size_t>(count));
    return count > 0;
  }

 private:
  int fd_;
};

}  // namespace measure
