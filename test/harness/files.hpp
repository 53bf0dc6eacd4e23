#pragma once

#include "harness/program.hpp"

namespace bellhop::test {

struct RootFolder {
  Folder root;
};

/// An agent that is confined to a folder, and short ways to its files.
struct Files : RootFolder, RunningAgent {
  explicit Files(Words flags = {});

  FileEntry stat(const Bytes& path, bool follow = true) {
    return loop.wait(agent.stat(path, StatOptions().follow(follow))).value();
  }
  std::string read(const Bytes& path) { return loop.wait(agent.read_file(path)); }
  void write(const Bytes& path, std::string bytes, const WriteOptions& options = WriteOptions()) {
    loop.wait(agent.write_file(path, std::move(bytes), options));
  }
  void link(std::string_view name, const std::string& target) const {
    std::filesystem::create_symlink(target, root / name);
  }

  /// Its code, and its errno or field if it has one.
  template <class T>
  std::string refusal_of(asio::awaitable<T> operation) {
    const Error error = loop.failure(std::move(operation));
    std::string text = error.name();
    for (const std::string& detail : {error.errno_name(), error.field()}) {
      if (!detail.empty()) text += " " + detail;
    }
    return text;
  }
};

/// A line for each name, sorted: its type, mode, time, and its target or the hash of its bytes.
std::string describe_tree(const std::string& top);

/// Every path below `top`, sorted, with a space between them.
std::string paths_below(const std::string& top);

/// Runs `action` on a thread to which, and to whose children, no file system offers a file without
/// a name. So it is on NFS, and on overlayfs before Linux 6.10.
void without_nameless_files(const std::function<void()>& action);

void set_xattr(const std::string& path, const std::string& name, std::string_view value);

/// Every extended attribute, sorted, as "NAME=VALUE " and made printable.
std::string xattrs_of(const std::string& path);

/// An access list that lets user 4242 read and write, and file capabilities, as they are stored.
std::string sample_acl();
std::string sample_capabilities();

doctest::skip needs_root();

}  // namespace bellhop::test
