#include "command/display/output.hpp"
#include "command/display/progress_bar.hpp"
#include "command/option_values.hpp"
#include "command/standard_streams.hpp"
#include "command/subcommand.hpp"
#include "command/subcommands/piped_transfer.hpp"
#include "os/directory.hpp"
#include "support/sha256.hpp"

#include <fmt/format.h>

#include <array>

namespace bellhop::command {
namespace {

TransferOptions transfer_options(const Context& context) {
  auto options = context.with_user_and_deadline<TransferOptions>();
  for (const std::string& pattern : context.words("exclude")) options.exclude(pattern);
  if (const auto text = context.text("max-bytes")) {
    options.max_bytes(parse_amount(*text, "KMGT", "max-bytes"));
  }
  if (const auto text = context.text("max-entries")) {
    options.max_entries(parse_amount(*text, "", "max-entries"));
  }
  if (const auto digest = context.text("sha256")) {
    if (!Sha256::parse(*digest)) throw UsageError("--sha256 takes 64 digits of hex");
    options.sha256(*digest);
  }
  return options;
}

int conclude(const Context& context, const TransferReport& report) {
  std::size_t excluded = 0;
  for (const Skipped& skipped : report.skipped) {
    if (skipped.reason == SkipReason::excluded) {
      ++excluded;
    } else if (skipped.message) {
      print_error(fmt::format("skipped {}: {}", skipped.path.str(), skipped.message->str()));
    } else {
      print_error(
          fmt::format("skipped {}: it is a FIFO, a socket or a device", skipped.path.str()));
    }
  }
  if (context.flag("json")) {
    print_json(to_json(report));
  } else if (excluded > 0) {
    print_error(fmt::format("left out {} that --exclude matched", excluded));
  }
  return report.complete() ? 0 : exit_refused;
}

/// The bar is gone before anything else is said.
template <class Start>
asio::awaitable<TransferReport> with_bar(TransferOptions options, Start start) {
  ProgressBar bar;
  options.progress([&bar](const TransferProgress& progress) { bar.show(progress); });
  co_return co_await start(options);
}

asio::awaitable<TransferReport> push_from(const Context& context, Fd stream,
                                          const TransferOptions& options) {
  const std::string& local = context.operands[0];
  std::string remote = context.operands[1];
  if (local != "-") {  // It has a name, and so can go into a directory.
    const auto entry =
        co_await context.agent.stat(remote, context.with_user_and_deadline<StatOptions>());
    if (entry && entry->is_dir) remote = join_path(remote, split_path(local).name);
  }
  const LocalStream input{stream.get(), local == "-" ? "standard input" : local};
  co_return co_await push_stream(context, input, remote, options);
}

asio::awaitable<int> push(const Context& context) {
  const std::string& local = context.operands[0];
  const std::string& remote = context.operands[1];
  const TransferOptions options = transfer_options(context);
  const auto start = [&](const auto& all) { return context.agent.push(local, remote, all); };
  std::optional<Fd> stream = open_input_stream(local);
  auto pushing =
      stream ? push_from(context, std::move(*stream), options) : with_bar(options, start);
  const TransferReport report = co_await std::move(pushing);
  co_return conclude(context, report);
}

asio::awaitable<int> pull(const Context& context) {
  const std::string& remote = context.operands[0];
  const std::string& local = context.operands[1];
  const TransferOptions options = transfer_options(context);
  if (const std::optional<Fd> stream = open_output_stream(local)) {
    const LocalStream output{stream->get(), local == "-" ? "standard output" : local};
    co_await pull_to_stream(context, remote, output, options);
    co_return 0;
  }
  const auto start = [&](const auto& all) { return context.agent.pull(remote, local, all); };
  const TransferReport report = co_await with_bar(options, start);
  co_return conclude(context, report);
}

void add_push_options(po::options_description& options) {
  add_user_option(options);
  options.add_options()("exclude", po::value<Words>()->value_name("GLOB"),
                        "leave out paths that end in this, such as '*.o' or build/tmp; a slash at "
                        "its start means the top, and at its end a directory; may be repeated");
  options.add_options()("sha256", po::value<std::string>()->value_name("HEX"),
                        "fail, and change nothing, unless the single file has this hash");
}

void add_pull_options(po::options_description& options) {
  add_push_options(options);
  options.add_options()("max-bytes", po::value<std::string>()->value_name("N"),
                        "fail if there is more; takes K, M, G or T (default: 64G)");
  options.add_options()("max-entries", po::value<std::string>()->value_name("N"),
                        "fail if there are more files, directories and links (default: 1000000)");
}

constexpr auto transfer_table = std::to_array<Subcommand>({
    {"push", "[OPTION]... LOCAL REMOTE",
     "Copy a file or a tree to the guest, as cp -r would; - is standard input",
     "bellhop push -u worker --exclude .git project /home/worker", 2, 2, push, add_push_options},
    {"pull", "[OPTION]... REMOTE LOCAL",
     "Copy a file or a tree from the guest, as cp -r would; - is standard output",
     "bellhop pull --max-bytes 2G /home/worker/project copy", 2, 2, pull, add_pull_options},
});

}  // namespace

std::span<const Subcommand> transfer_subcommands() { return transfer_table; }

}  // namespace bellhop::command
