#include "harness/random_tree.hpp"

#include "harness/files.hpp"
#include "os/file.hpp"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <tuple>

namespace bellhop::test {
namespace {

namespace files = std::filesystem;

files::file_type type_at(const std::string& path) {
  std::error_code ignored;
  return files::symlink_status(path, ignored).type();
}

void try_to_set_xattr(const std::string& path, const char* name, std::string_view value) {
  ::lsetxattr(path.c_str(), name, value.data(), value.size(), 0);
}

}  // namespace

RandomTree::RandomTree(std::string top, unsigned seed, Options options)
    : top_(std::move(top)), random_(seed), options_(options) {
  files::create_directory(top_);
}

void RandomTree::change(int times) {
  for (int time = 0; time < times; ++time) {
    entries_.assign(1, top_);
    for (const auto& entry : files::recursive_directory_iterator(top_))
      entries_.push_back(entry.path());
    std::ranges::sort(entries_);

    const std::size_t kind = random_.below(20);
    if (kind < 4) {
      write(any_name());
    } else if (kind < 6) {
      write(any_entry());
    } else if (kind < 15) {
      change_names(any_name());
    } else if (kind < 18 || !options_.has_privileges) {
      change_metadata(any_entry());
    } else {
      change_privileges(any_entry());
    }
  }
}

std::string RandomTree::any_entry() { return entries_[random_.below(entries_.size())]; }

std::string RandomTree::any_directory() {
  for (;;) {
    std::string path = any_entry();
    if (type_at(path) == files::file_type::directory) return path;
  }
}

/// There are few, so that one name is used for different kinds of thing over time.
std::string RandomTree::any_name() {
  const auto names =
      std::to_array<std::string>({"a", "b", "~", "-rf", ".hidden", "two words", "line\nbreak",
                                  "caf\xe9", "\xf0\x9f\x94\x94", "*?[\\\"", std::string(255, 'n')});
  const std::string directory = any_directory();
  return directory + "/" + names.at(random_.below(directory.size() < 1000 ? names.size() : 2));
}

void RandomTree::write(const std::string& path) {
  const files::file_type type = type_at(path);
  if (type != files::file_type::regular && type != files::file_type::not_found) return;
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  if (!file) return;
  for (std::size_t runs = random_.below(3); runs > 0; --runs) {
    const std::uint64_t offset = random_.one_in(3) ? random_.below(1 << 20) : 0;
    const std::size_t skipped = random_.below(100);
    write_at(file, offset,
             noise(skipped + random_.size_up_to(options_.max_run_bytes)).substr(skipped), path);
  }
  if (random_.one_in(4)) set_size(file, random_.below(1 << 20), path);
  set_new_time(path);
}

void RandomTree::change_names(const std::string& path) {
  std::error_code ignored;
  if (random_.one_in(3)) files::remove_all(path, ignored);
  const std::string other = any_entry();
  switch (random_.below(8)) {
    case 0: files::create_symlink(random_.one_in(2) ? "a" : "/no/such", path, ignored); break;
    case 1:
    case 2: files::create_hard_link(other, path, ignored); break;
    case 3: files::rename(other, path, ignored); break;
    case 4:
      // Another file that looks the same, as when a hard link is broken.
      if (type_at(other) == files::file_type::regular) {
        Program({"sh", "-c", R"(cp -a "$0" "$1/new" && mv -f "$1/new" "$0")", other, top_}).wait();
      }
      break;
    case 5:
      if (options_.has_privileges) ::mkfifo(path.c_str(), 0640);
      break;
    default: files::create_directory(path, ignored);
  }
}

void RandomTree::change_metadata(const std::string& path) {
  const char* name = random_.one_in(2) ? "user.one" : "user.\xff two";
  switch (random_.below(5)) {
    case 0: set_new_time(path); break;
    case 1: ::lremovexattr(path.c_str(), name); break;
    case 2:
      // The owner can always read it. A pull does not open up the top.
      if (type_at(path) != files::file_type::symlink && path != top_) {
        ::chmod(path.c_str(), static_cast<mode_t>(random_.below(02000) | 0500U));
      }
      break;
    default: try_to_set_xattr(path, name, noise(random_.below(200)));
  }
}

void RandomTree::change_privileges(const std::string& path) {
  if (type_at(path) == files::file_type::symlink || random_.one_in(3)) {
    const auto id = static_cast<uid_t>(61000 + random_.below(3));
    std::ignore = ::lchown(path.c_str(), id, id + 1);
    return;
  }
  switch (random_.below(4)) {
    case 0: ::chmod(path.c_str(), 06755); break;
    case 1: try_to_set_xattr(path, "system.posix_acl_access", sample_acl()); break;
    case 2: try_to_set_xattr(path, "system.posix_acl_default", sample_acl()); break;
    default: try_to_set_xattr(path, "security.capability", sample_capabilities());
  }
}

/// No two are the same, since an update cannot tell files of one size and time apart.
void RandomTree::set_new_time(const std::string& path) {
  last_time_ns_ += random_.one_in(2) ? 1 : 1'000'000'007;
  ::utimensat(AT_FDCWD, path.c_str(), modified_at(last_time_ns_).data(), AT_SYMLINK_NOFOLLOW);
}

}  // namespace bellhop::test
