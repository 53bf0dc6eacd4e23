#pragma once

#include <bellhop/agent.hpp>
#include <bellhop/sandbox_options.hpp>

#include <boost/asio/system_executor.hpp>

#include <memory>

namespace bellhop {

namespace sandbox {
class MonitorLink;
}  // namespace sandbox

class Sandbox;

/// The directory that holds one user's templates and sandboxes. Any number of threads and processes
/// may use it at once.
///
/// Each operation holds its own copy of its arguments, and may be given a completion token last.
/// As with `connect`, bind an executor to a plain callback.
class SandboxHome {
 public:
  /// `$BELLHOP_HOME`, else `$XDG_STATE_HOME/bellhop`, else `~/.local/state/bellhop`.
  SandboxHome();
  explicit SandboxHome(const std::string& path);

  const std::string& path() const { return path_; }
  static asio::any_io_executor get_executor() { return asio::system_executor(); }

  /// Makes a template from a directory, a tarball of one, or an image archive from `docker save`.
  /// It replaces one of that name only once it is whole. If it fails or is cancelled, nothing has
  /// changed.
  asio::awaitable<TemplateInfo> build(std::string name, std::string source,
                                      const TemplateOptions& options = TemplateOptions()) const;

  /// Sorted by name.
  asio::awaitable<std::vector<TemplateInfo>> templates() const;

  /// Its sandboxes run on.
  asio::awaitable<void> remove_template(std::string name) const;

  /// Returns once the sandbox has its own time, entropy, name and key. If it fails or is cancelled,
  /// no sandbox is left.
  asio::awaitable<Sandbox> create(std::string template_name,
                                  const SandboxOptions& options = SandboxOptions()) const;

  /// A handle on a running sandbox. Dropping this one leaves the sandbox alone.
  asio::awaitable<Sandbox> open(std::string id) const;

  /// Oldest first, with those that have stopped. It also removes what killed programs left behind.
  asio::awaitable<std::vector<SandboxInfo>> sandboxes() const;

  /// Describes a running sandbox, from a few small files. If it has stopped, this throws `stopped`,
  /// with the reason and the end of its console.
  SandboxInfo find(const std::string& id) const;

  /// Returns once the sandbox has no process and no file left. Cancelling it ends only the wait.
  asio::awaitable<void> remove(std::string id) const;

  BELLHOP_TOKEN_OVERLOAD(build, const)
  BELLHOP_TOKEN_OVERLOAD(templates, const)
  BELLHOP_TOKEN_OVERLOAD(remove_template, const)
  BELLHOP_TOKEN_OVERLOAD(create, const)
  BELLHOP_TOKEN_OVERLOAD(open, const)
  BELLHOP_TOKEN_OVERLOAD(sandboxes, const)
  BELLHOP_TOKEN_OVERLOAD(remove, const)

 private:
  std::string path_;
};

/// A microVM with an agent in it. A handle from `create` or `fork` owns the VM, which is removed
/// when the handle is dropped or this process dies.
class Sandbox {
 public:
  /// An empty handle, on which every operation fails with `closed`.
  Sandbox() noexcept;
  /// For the library's own use.
  Sandbox(std::string home, SandboxInfo info, Agent agent,
          std::unique_ptr<sandbox::MonitorLink> monitor);
  Sandbox(Sandbox&& other) noexcept;
  Sandbox& operator=(Sandbox&& other) noexcept;

  /// It does not wait for the removal.
  ~Sandbox();

  /// `SandboxHome::create`, in the default home.
  static asio::awaitable<Sandbox> create(std::string template_name,
                                         const SandboxOptions& options = SandboxOptions());

  const std::string& id() const { return info_.id; }
  const SandboxInfo& info() const { return info_; }
  asio::any_io_executor get_executor() const { return agent_.get_executor(); }

  /// If the VM dies, its calls fail with `disconnected` or `unreachable`, and with the end of the
  /// console in their message.
  const Agent& agent() const { return agent_; }

  /// Makes a sandbox with this one's files and processes. Under emulation, it has only the files on
  /// the disk. Under Firecracker, calls that are in flight fail, and their commands are killed.
  asio::awaitable<Sandbox> fork(const SandboxOptions& options = SandboxOptions()) const;

  /// As `SandboxHome::remove`, but a sandbox that is already gone is no error.
  asio::awaitable<void> remove() const;

  /// Lets the sandbox outlive this handle and this process, until it is removed or its ttl ends.
  void detach();

  BELLHOP_TOKEN_OVERLOAD(fork, const)
  BELLHOP_TOKEN_OVERLOAD(remove, const)

 private:
  std::string home_;
  SandboxInfo info_;
  Agent agent_;
  std::unique_ptr<sandbox::MonitorLink> monitor_;  // Null unless this handle owns the VM.
};

}  // namespace bellhop
