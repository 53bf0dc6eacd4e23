#include "exec/tree/parent_cgroup.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/procfs.hpp"
#include "support/number.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <optional>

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

bool enable_memory_below(const Fd& cgroup) {
  return write_cgroup_file(cgroup, "cgroup.subtree_control", "+memory");
}

}  // namespace

ParentCgroup::ParentCgroup(asio::any_io_executor executor, const std::string& path, CgroupUse use)
    : executor_(std::move(executor)),
      path_(path),
      directory_(std::make_shared<Fd>(open_or_create(path))),
      peak_machine_memory_(use.limit_grows ? total_memory() : 0) {
  // With the cpu controller, all commands together compete with the agent as one process would.
  for (const char* controller : {"+memory", "+pids", "+cpu"}) {
    if (use.owns_parent) write_cgroup_file(*directory_, "../cgroup.subtree_control", controller);
  }
  count_memory();
  if (use.has_limits) leave_agent_outside();
  enable_below("pids");
}

void ParentCgroup::retire_all_except(const std::vector<std::string>& names) const {
  for (const std::string& name : cgroups_below(*directory_)) {
    if (!name.starts_with(command_prefix) || std::ranges::count(names, name) > 0) continue;
    if (auto cgroup = open(name)) retire(std::move(cgroup));
  }
}

/// In a cgroup that holds a process, the kernel takes `pids` and `cpu`, and then refuses to let any
/// process join a cgroup below. Only the root, which has no `cgroup.type`, is exempt.
bool ParentCgroup::enable_below(std::string_view controller) const {
  if (!read_proc_file(*directory_, "cgroup.type").empty() &&
      !read_proc_file(*directory_, "cgroup.procs").empty()) {
    return false;
  }
  return write_cgroup_file(*directory_, "cgroup.subtree_control", fmt::format("+{}", controller));
}

/// A cgroup that holds a process cannot hand a controller down, and a service's holds the agent.
void ParentCgroup::count_memory() const {
  if (enable_memory_below(*directory_)) return;
  if (read_proc_file(*directory_, "cgroup.procs") != std::to_string(::getpid())) return;
  ::mkdirat(directory_->get(), "agent", 0755);
  write_cgroup_file(*directory_, "agent/cgroup.procs", "0");
  enable_memory_below(*directory_);
}

void ParentCgroup::leave_agent_outside() {
  if (read_proc_file(*directory_, "agent/cgroup.procs") != std::to_string(::getpid())) return;
  for (const char* controller : {"pids", "cpu"}) enable_below(controller);
  path_ += "/commands";
  directory_ = std::make_shared<Fd>(open_or_create(path_));
  enable_memory_below(*directory_);
}

void ParentCgroup::limit(const CommandLimits& limits) const {
  std::optional<Error> failure;
  for (const auto& [file, value] :
       {std::pair("memory.max", limits.memory_bytes), std::pair("pids.max", limits.processes)}) {
    if (value == 0 || write_cgroup_file(*directory_, file, std::to_string(value))) continue;
    failure = Error::from_errno(errno, fmt::format("write {}/{}", path_, file));
  }
  if (failure) throw Error(*failure);
}

/// Only a new peak counts, so that a balloon which takes memory and gives it back adds nothing.
void ParentCgroup::add_new_memory_to_limit() {
  const std::uint64_t total = total_memory();
  std::uint64_t peak = peak_machine_memory_;
  if (peak == 0 || total <= peak || !peak_machine_memory_.compare_exchange_strong(peak, total)) {
    return;
  }
  if (const auto limit = parse_number<std::uint64_t>(read_proc_file(*directory_, "memory.max"))) {
    write_cgroup_file(*directory_, "memory.max", std::to_string(*limit + (total - peak)));
  }
}

void ParentCgroup::kill_leftover(const std::string& name) const {
  auto cgroup = open(name);
  if (!cgroup) return;
  if (std::ranges::count(cgroup->members(), ::getpid()) == 0) cgroup->kill();
  retire(std::move(cgroup));
}

std::shared_ptr<Cgroup> ParentCgroup::open(const std::string& name) const {
  if (::faccessat(directory_->get(), name.c_str(), F_OK, 0) < 0) return nullptr;
  return std::make_shared<Cgroup>(directory_, name);
}

std::shared_ptr<Cgroup> ParentCgroup::create(const std::vector<CgroupSetting>& settings) {
  add_new_memory_to_limit();
  std::shared_ptr<Cgroup> cgroup = create_unlimited();
  for (const CgroupSetting& setting : settings) apply(setting, *cgroup);
  return cgroup;
}

void ParentCgroup::apply(const CgroupSetting& setting, const Cgroup& cgroup) const {
  // The cpu controller is off until it is needed, since it slows the start of every command.
  if (!enable_below(setting.controller)) {
    refuse_limit(setting, fmt::format("the cgroups below {} cannot have the {} controller", path_,
                                      setting.controller));
  }
  if (write_cgroup_file(cgroup.directory(), setting.file, setting.value)) return;
  if (errno == ENOENT && setting.may_be_missing) return;
  refuse_limit(setting, Error::from_errno(errno, fmt::format("write {}", setting.file)).message());
}

std::shared_ptr<Cgroup> ParentCgroup::create_unlimited() {
  for (;;) {
    const std::string name = fmt::format("{}{}", command_prefix, ++created_);
    if (::mkdirat(directory_->get(), name.c_str(), 0755) == 0) {
      return std::make_shared<Cgroup>(directory_, name);
    }
    if (errno != EEXIST) throw_errno("create a cgroup in", path_);
  }
}

void ParentCgroup::retire(std::shared_ptr<Cgroup> cgroup) const {
  if (cgroup->is_empty()) return;
  asio::co_spawn(executor_, Cgroup::keep_until_empty(std::move(cgroup)), asio::detached);
}

}  // namespace bellhop::agent::exec
