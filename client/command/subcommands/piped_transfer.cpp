#include "command/subcommands/piped_transfer.hpp"

#include "command/display/progress_bar.hpp"
#include "command/subcommands/stream_fetcher.hpp"
#include "command/subcommands/stream_sender.hpp"
#include "os/file.hpp"
#include "os/poll.hpp"
#include "os/posix.hpp"
#include "os/read_check.hpp"
#include "support/content_check.hpp"

#include <bellhop/limits.hpp>

#include <fcntl.h>
#include <unistd.h>

namespace bellhop::command {
namespace {

/// How often a quiet input lets the upload notice a reset.
constexpr std::chrono::seconds input_wait(5);

/// Gives nothing at its end, and no bytes if none have come for a while.
std::optional<std::string> read_input(const LocalStream& stream, Time limit) {
  std::string bytes(limits::max_data_bytes, '\0');
  const Time pause = std::min(limit, Clock::now() + input_wait);
  for (pollfd input{stream.descriptor, POLLIN, 0}; poll_until({&input, 1}, pause);) {
    const ssize_t count = ::read(stream.descriptor, bytes.data(), bytes.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count == 0) return std::nullopt;
    bytes.resize(static_cast<std::size_t>(checked(count, "read", stream.name)));
    return bytes;
  }
  if (pause < limit) return "";
  throw Error(Errc::timeout, stream.name + " did not end in time");
}

/// Nothing unless the stream is a regular file, as after `<FILE`.
std::optional<ReadCheck> check_if_regular(const LocalStream& stream, Fd& file) {
  file = Fd(checked(::fcntl(stream.descriptor, F_DUPFD_CLOEXEC, 0), "read", stream.name));
  const struct stat status = stat_of(file, stream.name);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  const off_t offset = checked(::lseek(file.get(), 0, SEEK_CUR), "read", stream.name);
  return ReadCheck(file, status, static_cast<std::uint64_t>(offset), stream.name);
}

void check_size(std::uint64_t size, std::string_view name, const TransferOptions& options) {
  const std::uint64_t maximum = options.values().max_bytes.value_or(size);
  if (size <= maximum) return;
  throw Error(Errc::too_large,
              fmt::format("{} has more than the {} bytes that max-bytes allows", name, maximum));
}

}  // namespace

asio::awaitable<TransferReport> push_stream(const Context& context, const LocalStream& input,
                                            const std::string& remote,
                                            const TransferOptions& options) {
  methods::UploadParams params{
      .path = remote, .user = context.text("user"), .sha256 = options.values().sha256};
  if (options.values().parents) params.parents = true;
  StreamSender sender(context, options.values().patience, std::move(params));
  co_await sender.open();

  ProgressBar bar;
  TransferProgress progress{.counting = false};
  const bool is_typed = ::isatty(input.descriptor) == 1;
  Fd file;
  std::optional<ReadCheck> check = check_if_regular(input, file);
  while (const std::optional<std::string> bytes = read_input(input, context.deadline())) {
    if (check) check->add(*bytes);
    check_size(progress.bytes += bytes->size(), input.name, options);
    co_await sender.write(*bytes);
    if (!is_typed) bar.show(progress);
  }
  if (check) check->finish();
  co_await sender.finish();
  TransferReport report{.destination = remote, .files = 1, .bytes = progress.bytes};
  co_return report;
}

asio::awaitable<void> pull_to_stream(const Context& context, const std::string& remote,
                                     const LocalStream& output, const TransferOptions& options) {
  StreamFetcher fetcher(context, options.values().patience, remote);
  co_await fetcher.open();
  TransferProgress progress{.counting = false};
  if (!fetcher.download().size_unknown()) {
    check_size(progress.total_bytes = fetcher.download().entry().size, remote, options);
    progress.total_entries = 1;
  }

  ProgressBar bar;
  ContentCheck check(std::string(output.name), std::nullopt, options.values().sha256);
  const bool has_bar = output.shows_progress && ::isatty(output.descriptor) != 1;
  while (const auto bytes = co_await fetcher.read()) {
    check_size(progress.bytes += bytes->size(), remote, options);
    check.add(*bytes);
    write_all(output.descriptor, *bytes, output.name);
    if (has_bar) bar.show(progress);
  }
  check.finish();
}

}  // namespace bellhop::command
