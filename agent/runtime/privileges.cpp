#include "runtime/privileges.hpp"

#include "runtime/procfs.hpp"

#include <algorithm>
#include <utility>

namespace bellhop::agent {

Privileges take_privileges(bool is_machine_init) {
  Privileges privileges;
  if (read_proc_file("/proc/self/oom_score_adj").starts_with('-')) {
    privileges.proc_for_oom_score = open_private_proc();
    privileges.may_share_memory = is_machine_init;
  }
  if (rlimit descriptors{}; ::getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
    privileges.original_descriptor_limit =
        std::exchange(descriptors.rlim_cur, descriptors.rlim_max);
    ::setrlimit(RLIMIT_NOFILE, &descriptors);
  }
  return privileges;
}

bool lower_descriptor_limit(const Privileges& privileges) {
  rlimit descriptors{};
  if (::getrlimit(RLIMIT_NOFILE, &descriptors) < 0) return false;
  descriptors.rlim_cur = std::min(descriptors.rlim_cur, privileges.original_descriptor_limit);
  return ::setrlimit(RLIMIT_NOFILE, &descriptors) == 0;
}

}  // namespace bellhop::agent
