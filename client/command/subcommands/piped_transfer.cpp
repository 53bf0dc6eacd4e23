#include "command/subcommands/piped_transfer.hpp"

#include "auth/sha256.hpp"
#include "command/conversation/overtime.hpp"
#include "command/display/output.hpp"
#include "command/display/progress_bar.hpp"
#include "os/poll.hpp"
#include "os/posix.hpp"
#include "support/access.hpp"
#include "wire/limits.hpp"

#include <unistd.h>

namespace bellhop::command {
namespace {

/// Gives no bytes at its end.
std::string read_input(Time limit) {
  std::string bytes(wire::max_data_bytes, '\0');
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll_until({&input, 1}, limit);) {
    const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    bytes.resize(static_cast<std::size_t>(checked(count, "read standard input")));
    return bytes;
  }
  throw Error(Errc::timeout, "standard input did not end in time");
}

/// Bounds one wait for the guest, and not the time that this process spends on its own streams.
template <class T>
asio::awaitable<T> patiently(const Context& context, const TransferOptions& options,
                             asio::awaitable<T> step) {
  const Duration patience = values_of(options).patience;
  // NOLINTNEXTLINE(misc-const-correctness): its own timer changes it.
  Overtime overtime(co_await asio::this_coro::executor, context.agent, patience);
  try {
    co_return co_await std::move(step);
  } catch (const Error&) {
    if (!overtime.ran_out()) throw;
    throw Error(Errc::timeout, fmt::format("nothing has moved for {} ms", patience.count()));
  }
}

}  // namespace

asio::awaitable<TransferReport> push_input(const Context& context, const std::string& remote,
                                           const TransferOptions& options) {
  auto writing = context.for_files<WriteOptions>();
  if (values_of(options).sha256) writing.sha256(*values_of(options).sha256);
  Upload upload = co_await patiently(context, options, context.agent.upload(remote, writing));

  ProgressBar bar;
  TransferProgress progress{.counting = false};
  const bool is_typed = ::isatty(STDIN_FILENO) == 1;
  for (std::string bytes; !(bytes = read_input(context.limit())).empty();) {
    progress.bytes += bytes.size();
    co_await patiently(context, options, upload.write(std::exchange(bytes, {})));
    if (!is_typed) bar.show(progress);
  }
  co_await patiently(context, options, upload.finish());
  TransferReport report{.destination = remote, .files = 1, .bytes = progress.bytes};
  co_return report;
}

asio::awaitable<void> pull_to_output(const Context& context, const std::string& remote,
                                     const TransferOptions& options) {
  const detail::TransferValues& wanted = values_of(options);
  Download download = co_await patiently(
      context, options, context.agent.download(remote, context.for_files<DownloadOptions>()));
  const auto check_size = [&](std::uint64_t size) {
    if (size <= wanted.max_bytes.value_or(size)) return;
    throw Error(Errc::too_large, fmt::format("{} has more than the {} bytes that max-bytes allows",
                                             remote, *wanted.max_bytes));
  };
  TransferProgress progress{.counting = false};
  if (!download.size_unknown()) {
    check_size(progress.total_bytes = download.entry().size);
    progress.total_entries = 1;
  }

  ProgressBar bar;
  std::optional<auth::Sha256> hash;
  if (wanted.sha256) hash.emplace();
  const bool is_shown = ::isatty(STDOUT_FILENO) == 1;
  while (const auto bytes = co_await patiently(context, options, download.read())) {
    check_size(progress.bytes += bytes->size());
    if (hash) hash->add(*bytes);
    print(*bytes);
    if (!is_shown) bar.show(progress);
  }
  if (hash) hash->verify(*wanted.sha256, "standard output");
}

}  // namespace bellhop::command
