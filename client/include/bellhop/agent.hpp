#pragma once

#include <bellhop/client.hpp>
#include <bellhop/clone.hpp>
#include <bellhop/command.hpp>
#include <bellhop/file_options.hpp>
#include <bellhop/file_streams.hpp>
#include <bellhop/job.hpp>
#include <bellhop/methods/stats.hpp>
#include <bellhop/methods/status.hpp>
#include <bellhop/process.hpp>
#include <bellhop/scan.hpp>
#include <bellhop/shell_session.hpp>
#include <bellhop/transfer.hpp>
#include <bellhop/tunnel.hpp>

namespace bellhop {

/// A `Client` of bellhop-agent, with its methods typed.
///
/// Each operation holds its own copy of the handle and of its arguments, and may be given a
/// completion token last. A path in the guest that is relative, or starts with `~/`, begins at the
/// home of the call's user.
class Agent : public Client {
 public:
  Agent() noexcept = default;
  Agent(const executor_type& executor, const Address& address,
        const ConnectOptions& options = ConnectOptions());
  Agent(const executor_type& executor, Transport transport,
        const ConnectOptions& options = ConnectOptions());

  asio::awaitable<void> ping(CallOptions options = CallOptions()) const;
  asio::awaitable<VersionReport> version(CallOptions options = CallOptions()) const;
  asio::awaitable<StatusReport> status(CallOptions options = CallOptions()) const;

  /// The guest's CPU, memory, pressure, disks and network, and what each command uses.
  asio::awaitable<StatsReport> stats(CallOptions options = CallOptions()) const;

  /// Runs a command to its end. One that fails or times out is a result; one that cannot start is
  /// an error. Cancelling it kills the command's tree.
  asio::awaitable<ExecResult> exec(const Command& command,
                                   CallOptions options = CallOptions()) const;

  /// The same, with up to 4 MiB of standard input.
  asio::awaitable<ExecResult> exec(const Command& command, std::string input,
                                   CallOptions options = CallOptions()) const;

  /// Starts a command, and returns once it runs. Cancelling it kills the command's tree.
  asio::awaitable<Process> spawn(const Command& command, CallOptions options = CallOptions()) const;

  /// Starts a command that outlives connections. With a `name` it is safe to repeat, whatever
  /// became of an earlier try: a job of that name is not started again, and if it is another
  /// command, the error is `already_exists`. If a restart of the agent ended it, the error is
  /// `lost`. Without a name, the agent makes one up.
  asio::awaitable<Job> start(const Command& command, std::string name = std::string(),
                             CallOptions options = CallOptions()) const;

  /// Takes up a job, running or finished, to read it from `from` on. Of `options`, only the
  /// deadline counts, and only until this returns.
  asio::awaitable<Job> attach(std::string name, Job::Position from = Job::Position(),
                              const CallOptions& options = CallOptions()) const;

  /// The jobs, the commands of running calls, and the finished commands that have left processes
  /// running, oldest first.
  asio::awaitable<std::vector<JobInfo>> jobs(CallOptions options = CallOptions()) const;

  /// Signals any of those. It does nothing to one that has finished, unless with
  /// `Signal::background`.
  asio::awaitable<void> signal(std::string job, const Signal& signal,
                               CallOptions options = CallOptions()) const;

  /// Forgets a finished job and frees its name. While it runs, the error is `busy`.
  asio::awaitable<void> remove_job(std::string name, CallOptions options = CallOptions()) const;

  /// Opens a session, whose commands keep the directory and the variables for each other.
  asio::awaitable<ShellSession> shell(const ShellOptions& options = ShellOptions()) const;

  /// Connects to a server in the guest, on a port of its loopback or on a Unix socket.
  asio::awaitable<Tunnel> forward(std::uint16_t port, CallOptions options = CallOptions()) const;
  asio::awaitable<Tunnel> forward(Bytes path, CallOptions options = CallOptions()) const;

  /// Gives nothing if there is no such file.
  asio::awaitable<std::optional<FileEntry>> stat(Bytes path,
                                                 const StatOptions& options = StatOptions()) const;

  /// A whole directory, sorted by name, without `.` and `..`. No name holds a slash or a NUL,
  /// whatever the guest sends.
  asio::awaitable<std::vector<DirEntry>> list(Bytes path,
                                              const ReadOptions& options = ReadOptions()) const;

  /// All that is below a directory, in the same order. It follows no link below the top.
  asio::awaitable<TreeListing> list_tree(Bytes path,
                                         const ListTreeOptions& options = ListTreeOptions()) const;

  /// One version of a whole file. Past 128 KiB it is a `download`, with a default deadline of 10
  /// min.
  asio::awaitable<std::string> read_file(Bytes path,
                                         const ReadOptions& options = ReadOptions()) const;

  /// `length` bytes, at most 2 MiB, or fewer at the end of the file.
  asio::awaitable<FilePart> read_part(Bytes path, std::uint64_t offset, std::size_t length,
                                      const ReadOptions& options = ReadOptions()) const;

  /// Replaces a file. If it fails or is cancelled, the file is either as it was or wholly new. Past
  /// 4 MiB, or with a size or a hash to check, it is an `upload` with a default deadline of 10 min.
  asio::awaitable<void> write_file(Bytes path, std::string bytes,
                                   const WriteOptions& options = WriteOptions()) const;

  /// A file of any size, piece by piece. As streams, these have no deadline unless one is named.
  asio::awaitable<Upload> upload(Bytes path, const WriteOptions& options = WriteOptions()) const;
  asio::awaitable<Download> download(Bytes path,
                                     const DownloadOptions& options = DownloadOptions()) const;

  /// Copies a file or a tree with its modes, times, links, holes and `user.` attributes, placed as
  /// `cp -r` would place it. It goes on after a reset.
  ///
  /// Each file lands whole or not at all, and those that have landed stay if it fails. What cannot
  /// be read below the top is skipped, so look at the report. The host's files are handled on a
  /// thread of the transfer's own, for which a cancelled one waits.
  asio::awaitable<TransferReport> push(const std::string& local, const Bytes& remote,
                                       const TransferOptions& options = TransferOptions()) const;

  /// The same the other way, less set-id bits. Whatever the guest sends, nothing is written outside
  /// `local`. Links are copied as they are, so they may point anywhere on the host.
  asio::awaitable<TransferReport> pull(const Bytes& remote, const std::string& local,
                                       const TransferOptions& options = TransferOptions()) const;

  /// Several sources, into one directory.
  asio::awaitable<TransferReport> push(const std::vector<std::string>& local, const Bytes& remote,
                                       const TransferOptions& options = TransferOptions()) const;
  asio::awaitable<TransferReport> pull(const std::vector<Bytes>& remote, const std::string& local,
                                       const TransferOptions& options = TransferOptions()) const;

  /// None of these follows a link at the end of a path. `remove` takes an empty directory too, and
  /// `rename` replaces what is at `to`. Between file systems it copies, for 10 min by default.
  asio::awaitable<void> mkdir(Bytes path, const MkdirOptions& options = MkdirOptions()) const;
  asio::awaitable<void> remove(Bytes path, const RemoveOptions& options = RemoveOptions()) const;
  asio::awaitable<void> rename(Bytes from, Bytes to,
                               const RenameOptions& options = RenameOptions()) const;
  asio::awaitable<void> symlink(Bytes target, Bytes path,
                                const SymlinkOptions& options = SymlinkOptions()) const;
  asio::awaitable<void> set_attributes(Bytes path, const Attributes& attributes) const;

  /// Returns once the watch is set, so that every later change is told.
  asio::awaitable<FileWatch> watch(Bytes path, const WatchOptions& options = WatchOptions()) const;

  /// Audits the guest, or an image in it, and changes nothing. It completes once the report has
  /// begun.
  asio::awaitable<Scan> scan(const ScanOptions& options = ScanOptions()) const;

  /// Tells a guest that was restored from a snapshot the time, and gives it fresh entropy and what
  /// `clone` names. It waits for the guest as `connect` does, and is safe to repeat whatever became
  /// of an earlier try. Of `options`, only the deadline counts.
  ///
  /// New keys leave this connection open. For later ones, the handle needs a new key too.
  asio::awaitable<void> restored(const Clone& clone = Clone(),
                                 const CallOptions& options = CallOptions()) const;

  /// Syncs and freezes every writable file system on a disk, so that the disks can be copied. They
  /// thaw by themselves after `timeout`, which is a minute by default. Repeating the call starts
  /// that time anew.
  asio::awaitable<FreezeReport> freeze(
      std::optional<std::chrono::milliseconds> timeout = std::nullopt,
      CallOptions options = CallOptions()) const;

  /// Do not trust a copy of a disk if the result has `ended_early`. A repeat is safe, but has that.
  asio::awaitable<ThawReport> thaw(CallOptions options = CallOptions()) const;

  /// Returns once the agent has agreed, and before the VM has ended. `grace` is from SIGTERM to
  /// SIGKILL, and 2 s by default.
  asio::awaitable<void> shutdown_machine(
      std::optional<std::chrono::milliseconds> grace = std::nullopt,
      CallOptions options = CallOptions()) const;

  /// Replaces an agent that has `--enable update` with the program whose bytes are `binary`, and
  /// gives the new agent's report once that answers. If it is refused, the old agent serves on. If
  /// it is cancelled, either may. Of `options`, only the deadline counts, which is 10 min by
  /// default.
  asio::awaitable<VersionReport> update(std::string binary,
                                        const CallOptions& options = CallOptions()) const;

  BELLHOP_TOKEN_OVERLOAD(ping, const)
  BELLHOP_TOKEN_OVERLOAD(version, const)
  BELLHOP_TOKEN_OVERLOAD(status, const)
  BELLHOP_TOKEN_OVERLOAD(stats, const)
  BELLHOP_TOKEN_OVERLOAD(exec, const)
  BELLHOP_TOKEN_OVERLOAD(spawn, const)
  BELLHOP_TOKEN_OVERLOAD(start, const)
  BELLHOP_TOKEN_OVERLOAD(attach, const)
  BELLHOP_TOKEN_OVERLOAD(jobs, const)
  BELLHOP_TOKEN_OVERLOAD(signal, const)
  BELLHOP_TOKEN_OVERLOAD(remove_job, const)
  BELLHOP_TOKEN_OVERLOAD(shell, const)
  BELLHOP_TOKEN_OVERLOAD(forward, const)
  BELLHOP_TOKEN_OVERLOAD(stat, const)
  BELLHOP_TOKEN_OVERLOAD(list, const)
  BELLHOP_TOKEN_OVERLOAD(list_tree, const)
  BELLHOP_TOKEN_OVERLOAD(read_file, const)
  BELLHOP_TOKEN_OVERLOAD(read_part, const)
  BELLHOP_TOKEN_OVERLOAD(write_file, const)
  BELLHOP_TOKEN_OVERLOAD(upload, const)
  BELLHOP_TOKEN_OVERLOAD(download, const)
  BELLHOP_TOKEN_OVERLOAD(push, const)
  BELLHOP_TOKEN_OVERLOAD(pull, const)
  BELLHOP_TOKEN_OVERLOAD(mkdir, const)
  BELLHOP_TOKEN_OVERLOAD(remove, const)
  BELLHOP_TOKEN_OVERLOAD(rename, const)
  BELLHOP_TOKEN_OVERLOAD(symlink, const)
  BELLHOP_TOKEN_OVERLOAD(set_attributes, const)
  BELLHOP_TOKEN_OVERLOAD(watch, const)
  BELLHOP_TOKEN_OVERLOAD(scan, const)
  BELLHOP_TOKEN_OVERLOAD(restored, const)
  BELLHOP_TOKEN_OVERLOAD(freeze, const)
  BELLHOP_TOKEN_OVERLOAD(thaw, const)
  BELLHOP_TOKEN_OVERLOAD(shutdown_machine, const)
  BELLHOP_TOKEN_OVERLOAD(update, const)
};

/// Dials until the agent answers, as `Client::connect` does. The connection's own work runs on the
/// caller's executor.
asio::awaitable<Agent> connect(Address address, ConnectOptions options = ConnectOptions());

/// The same over a stream that is already connected.
asio::awaitable<Agent> connect(Transport transport, ConnectOptions options = ConnectOptions());

/// Either of those, with a completion token last. It runs on the handler's executor, so bind one to
/// a plain callback, or Asio's system threads are used.
template <class... Arguments>
  requires detail::EndsWithToken<Arguments...>
auto connect(Arguments&&... arguments) {
  return detail::launch_with_last(
      asio::system_executor(),
      [](auto&&... rest) { return bellhop::connect(static_cast<decltype(rest)>(rest)...); },
      std::forward<Arguments>(arguments)...);
}

}  // namespace bellhop
