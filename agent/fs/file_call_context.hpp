#pragma once

#include "fs/impersonation.hpp"
#include "fs/root.hpp"
#include "os/workers.hpp"

#include <bellhop/call.hpp>

#include <boost/asio/this_coro.hpp>

namespace bellhop::agent::fs {

/// The context of one file call: the user that it acts as, the root that confines it, and the
/// worker threads that run its steps.
///
/// Any step on a file can block, so a function that takes a `FileCallContext` must run inside
/// `run`.
class FileCallContext {
 public:
  FileCallContext(const Root& root, Workers& workers, Call& call,
                  const std::optional<std::string>& user)
      : root_(root), workers_(workers), call_(call), user_(user) {}

  /// Runs `work` on a thread that has the user's rights, as `Workers::run` does.
  template <class Work>
  asio::awaitable<std::invoke_result_t<Work>> run(Work work) {
    return workers_.run([this, work = std::move(work)] {
      std::optional<Impersonation> impersonation;
      begin(impersonation);
      return work();
    });
  }

  /// Awaits `work`, and then, whatever became of that, empties `held` on a thread. Closing a file
  /// can block too.
  template <class Held>
  asio::awaitable<void> holding(std::optional<Held>& held, asio::awaitable<void> work) {
    std::exception_ptr failure;
    try {
      co_await std::move(work);
    } catch (...) {
      failure = std::current_exception();
    }
    if (held) {
      co_await asio::this_coro::throw_if_cancelled(false);
      auto closing = workers_.run_cleanup([&held] { held.reset(); });
      co_await std::move(closing);
    }
    if (failure) std::rethrow_exception(failure);
  }

  /// Checks the param `field`, and gives its absolute form. A relative path starts at the user's
  /// home.
  std::string absolute(const Bytes& path, std::string_view field) const;

  /// Opens a path inside the root. See `open_resolving`.
  Fd try_open(const std::string& path, int flags, std::uint64_t resolve = 0) const;

  /// Throws an error that names `path`.
  Fd open(const std::string& path, int flags) const;

  bool is_confined() const { return root_.confines(); }

  /// False for another user, who could reach the agent's open files through the links in
  /// /proc/self.
  bool may_follow_magic_links() const { return !is_confined() && !credentials_; }

  /// Makes sure that the call holds this much of the memory budget in all, or throws `busy`.
  void reserve_up_to(std::size_t bytes);

  /// Throws once the caller has its answer, or has gone.
  void throw_if_cancelled() const;

 private:
  void begin(std::optional<Impersonation>& impersonation);

  const Root& root_;
  Workers& workers_;
  Call& call_;
  std::optional<std::string> user_;
  std::optional<Credentials> credentials_;
  std::optional<std::string> users_home_;
  bool has_begun_ = false;
  std::size_t reserved_ = 0;
};

}  // namespace bellhop::agent::fs
