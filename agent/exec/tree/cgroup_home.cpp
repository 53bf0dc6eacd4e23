#include "exec/tree/cgroup_home.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/procfs.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>

#include <filesystem>

namespace bellhop::agent::exec {
namespace {

constexpr std::string_view command_prefix = "command-";

Fd open_cgroup2(const std::string& path) {
  Fd directory(checked(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open", path));
  if (!is_on(directory.get(), {CGROUP2_SUPER_MAGIC})) {
    throw Error(Errc::unsupported, path + " is not in a cgroup2 file system");
  }
  return directory;
}

Fd open_or_create(const std::string& path) {
  if (::access(path.c_str(), F_OK) < 0) {
    open_cgroup2(std::filesystem::path(path + "/..").lexically_normal());
    checked(::mkdir(path.c_str(), 0755), "create the cgroup", path);
  }
  Fd directory = open_cgroup2(path);
  checked(::faccessat(directory.get(), ".", W_OK, 0), "write to the cgroup", path);
  return directory;
}

bool enable_memory_below(const Fd& cgroup, const char* control = "cgroup.subtree_control") {
  return write_cgroup_file(cgroup, control, "+memory");
}

}  // namespace

CgroupHome::CgroupHome(asio::any_io_executor executor, const std::string& path, bool owns_parent)
    : executor_(std::move(executor)),
      path_(path),
      directory_(std::make_shared<Fd>(open_or_create(path))) {
  if (owns_parent) enable_memory_below(*directory_, "../cgroup.subtree_control");
  count_memory();
  for (const std::string& name : cgroups_below(*directory_)) {  // From an agent that was killed.
    if (name.starts_with(command_prefix)) retire(std::make_shared<Cgroup>(directory_, name));
  }
}

/// A cgroup that holds a process cannot hand a controller down, and a service's holds the agent.
void CgroupHome::count_memory() const {
  if (enable_memory_below(*directory_) || errno != EBUSY) return;
  if (read_proc_file(*directory_, "cgroup.procs") != std::to_string(::getpid())) return;
  ::mkdirat(directory_->get(), "agent", 0755);
  write_cgroup_file(*directory_, "agent/cgroup.procs", "0");
  enable_memory_below(*directory_);
}

std::shared_ptr<Cgroup> CgroupHome::create() {
  for (;;) {
    const std::string name = fmt::format("{}{}", command_prefix, ++created_);
    if (::mkdirat(directory_->get(), name.c_str(), 0755) == 0) {
      return std::make_shared<Cgroup>(directory_, name);
    }
    if (errno != EEXIST) throw_errno("create a cgroup in", path_);
  }
}

void CgroupHome::retire(std::shared_ptr<Cgroup> cgroup) const {
  if (cgroup->is_empty()) return;
  asio::co_spawn(executor_, Cgroup::keep_until_empty(std::move(cgroup)), asio::detached);
}

}  // namespace bellhop::agent::exec
