#include "exec/tree/cgroup.hpp"

#include "os/directory.hpp"
#include "os/posix.hpp"
#include "runtime/procfs.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace bellhop::agent::exec {
namespace {

/// Each level holds a descriptor. `cgroup.kill` has no such limit.
constexpr int deepest_nesting = 32;

/// Eight bytes for each pid that Linux can have.
constexpr std::size_t max_process_list = 32 << 20;

constexpr std::chrono::milliseconds wait_for_descriptor(250);

Fd open_cgroup(const Fd& parent, const std::string& name) {
  return Fd(::openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void list_members(const Fd& cgroup, int levels_left, std::vector<pid_t>& pids) {
  const std::string members = read_proc_file(cgroup, "cgroup.procs", max_process_list);
  for (const std::string_view word : words_of(members)) {
    // A process of another PID namespace is listed as 0.
    const auto pid = static_cast<pid_t>(parse_number<unsigned>(word).value_or(0));
    if (pid > 0) pids.push_back(pid);
  }
  if (levels_left == 0) return;
  for (const std::string& name : cgroups_below(cgroup)) {
    list_members(open_cgroup(cgroup, name), levels_left - 1, pids);
  }
}

void remove_cgroup(const Fd& parent, const std::string& name, int levels_left) {
  const auto remove = [&] { return ::unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR) == 0; };
  if (remove() || levels_left == 0) return;
  const Fd cgroup = open_cgroup(parent, name);
  for (const std::string& below : cgroups_below(cgroup))
    remove_cgroup(cgroup, below, levels_left - 1);
  remove();
}

}  // namespace

bool write_cgroup_file(const Fd& cgroup, const char* file, std::string_view text) {
  const Fd control(::openat(cgroup.get(), file, O_WRONLY | O_CLOEXEC));
  return control && ::write(control.get(), text.data(), text.size()) >= 0;
}

std::vector<std::string> cgroups_below(const Fd& cgroup) {
  std::vector<std::string> names;
  try {
    DirectoryReader reader(open_cgroup(cgroup, "."), "a cgroup");
    while (const auto name = reader.next()) {
      if (reader.is_directory()) names.emplace_back(*name);
    }
  } catch (const Error&) {  // NOLINT(*-empty-catch): it is gone, and so are those below.
  }
  return names;
}

Cgroup::Cgroup(std::shared_ptr<const Fd> parent, std::string name)
    : parent_(std::move(parent)), name_(std::move(name)), directory_(open_cgroup(*parent_, name_)) {
  if (directory_) return;
  const int reason = errno;
  remove_cgroup(*parent_, name_, 0);
  throw Error::from_errno(reason, "open the cgroup " + name_);
}

Cgroup::~Cgroup() {
  // While any process is left, the empty cgroups below may be that process's to use.
  remove_cgroup(*parent_, name_, is_empty() ? deepest_nesting : 0);
}

std::vector<pid_t> Cgroup::members() const {
  std::vector<pid_t> pids;
  list_members(directory_, deepest_nesting, pids);
  // One that moves, or whose pid is used again, can be listed twice.
  std::ranges::sort(pids);
  pids.erase(std::ranges::unique(pids).begin(), pids.end());
  return pids;
}

void Cgroup::kill_each() const {
  for (const pid_t pid : members()) ::kill(pid, SIGKILL);
}

void Cgroup::kill() {
  if (write_cgroup_file(directory_, "cgroup.kill", "1")) return;
  // Before Linux 5.14. A frozen process can die but not fork, and the child of a fork that was
  // under way is born frozen, for `keep_until_empty` to find.
  write_cgroup_file(directory_, "cgroup.freeze", "1");
  frozen_to_die_ = true;
  kill_each();
}

void Cgroup::interrupt_waits() const {
  if (read_proc_file(directory_, "cgroup.freeze") != "0") return;  // It is meant to stay frozen.
  // Opened once, so that a lack of descriptors cannot leave it frozen.
  const Fd control(::openat(directory_.get(), "cgroup.freeze", O_WRONLY | O_CLOEXEC));
  for (const char* state : {"1", "0"}) {
    if (::write(control.get(), state, 1) < 0) return;
  }
}

std::optional<std::uint64_t> Cgroup::oom_kills() const {
  return figure_in(read_proc_file(directory_, "memory.events"), "oom_kill");
}

std::uint64_t Cgroup::cpu_ms() const {
  return figure_in(read_proc_file(directory_, "cpu.stat"), "usage_usec").value_or(0) / 1000;
}

std::optional<std::uint64_t> Cgroup::number(const char* file) const {
  return parse_number<std::uint64_t>(read_proc_file(directory_, file));
}

bool Cgroup::hit_memory_limit() const {
  return number("memory.max") && figure_in(read_proc_file(directory_, "memory.events"), "oom") > 0U;
}

bool Cgroup::hit_process_limit() const {
  const auto limit = number("pids.max");
  if (!limit || figure_in(read_proc_file(directory_, "pids.events"), "max") <= 0U) return false;
  // Before Linux 6.11, that also counts the forks that a cgroup above has refused.
  return number("pids.peak").value_or(*limit) >= *limit;
}

std::optional<std::uint64_t> Cgroup::throttled_ms() const {
  const std::string quota = read_proc_file(directory_, "cpu.max");
  if (quota.empty() || quota.starts_with("max")) return std::nullopt;
  return figure_in(read_proc_file(directory_, "cpu.stat"), "throttled_usec").value_or(0) / 1000;
}

bool Cgroup::is_empty() const {
  return figure_in(read_proc_file(directory_, "cgroup.events"), "populated") == 0U;
}

asio::awaitable<void> Cgroup::keep_until_empty(std::shared_ptr<Cgroup> cgroup) {
  const auto executor = co_await asio::this_coro::executor;
  int file = -1;
  for (asio::steady_timer pause(executor);;) {
    file = ::openat(cgroup->directory_.get(), "cgroup.events", O_RDONLY | O_CLOEXEC);
    if (file >= 0 || !is_out_of_descriptors(errno)) break;
    pause.expires_after(wait_for_descriptor);
    co_await pause.async_wait(asio::use_awaitable);
  }
  asio::posix::stream_descriptor events(executor, checked(file, "open cgroup.events"));
  for (;;) {
    // The kernel signals a change from what this descriptor last read.
    std::array<char, 64> seen{};
    checked(::pread(file, seen.data(), seen.size() - 1, 0), "read cgroup.events");
    if (figure_in(seen.data(), "populated") == 0U) co_return;
    if (cgroup->frozen_to_die_) cgroup->kill_each();
    co_await events.async_wait(asio::posix::stream_descriptor::wait_error, asio::use_awaitable);
  }
}

}  // namespace bellhop::agent::exec
