#pragma once

#include "os/fd.hpp"

#include <functional>
#include <string>

namespace bellhop {

/// A new file that nobody sees until it is whole. Every step can block, the destructor too.
///
/// It has no name until then, so it vanishes with the process, however that ends. Where the file
/// system cannot do that, it has a temporary name. The next write of the same file removes one that
/// was left behind.
class AtomicFile {
 public:
  /// `directory` is on the file system where it is to be `name`. `path` is for errors.
  AtomicFile(int directory, std::string name, std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Open for reading and writing.
  const Fd& file() const { return file_; }

  /// Gives the file its name, in one step that replaces any file of that name and follows no link.
  void publish(int directory, const std::string& name);

  /// The same at each call, so that one which was left behind can be found.
  static std::string temporary_name_for(const std::string& name);
  static bool is_temporary_name(std::string_view name);

 private:
  bool create_named(int directory, const char* name);
  bool link_as(int directory, const char* name) const;
  void take_temporary_name(int directory, const std::function<bool(const char*)>& create);

  std::string name_;
  std::string path_;
  Fd file_;
  Fd temporary_directory_;
  std::string temporary_name_;
};

/// Removes a regular file on which no process holds a `flock`, and says whether it did.
bool remove_if_abandoned(int directory, const char* name);

/// Makes a link or a special file, in one step that replaces whatever has its name but a directory.
/// `create` is a system call that makes it under the name that it is given. `attempt` is for
/// errors.
void publish_name(int directory, const std::string& name,
                  const std::function<int(const char* name)>& create, std::string_view attempt);

/// The same for a symbolic link.
void publish_link(const std::string& target, int directory, const std::string& name,
                  std::string_view path);

}  // namespace bellhop
