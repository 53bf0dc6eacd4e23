#include "exec/tree/cgroup_watch.hpp"

#include "os/posix.hpp"

#include <boost/asio/post.hpp>

#include <fcntl.h>

#include <array>

namespace bellhop::agent::exec {

CgroupWatch::CgroupWatch(const asio::any_io_executor& executor, const Cgroup& cgroup,
                         const char* file, std::function<void()> on_change) {
  const int opened =
      checked(::openat(cgroup.directory().get(), file, O_RDONLY | O_CLOEXEC), "open", file);
  state_ = std::make_shared<State>(State{{executor, opened}, std::move(on_change)});
  asio::post(executor, [weak = std::weak_ptr(state_)] { report_change(weak); });
}

void CgroupWatch::report_change(const std::weak_ptr<State>& weak) {
  const std::shared_ptr<State> state = weak.lock();
  if (!state) return;

  // The kernel signals a change from what this descriptor last read. The read fails once the cgroup
  // has been removed.
  std::array<char, 64> seen{};
  if (::pread(state->file.native_handle(), seen.data(), seen.size(), 0) >= 0) {
    state->file.async_wait(asio::posix::stream_descriptor::wait_error,
                           [weak](boost::system::error_code /*error*/) { report_change(weak); });
  }
  state->on_change();
}

}  // namespace bellhop::agent::exec
