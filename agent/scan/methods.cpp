#include "scan/methods.hpp"

#include "methods/scan.hpp"
#include "os/workers.hpp"
#include "scan/scanner.hpp"

#include <bellhop/limits.hpp>

namespace bellhop::agent::scan {
namespace {

using methods::ScanParams;

/// A scan has a thread only while it works, so one with a slow reader delays no other.
asio::awaitable<std::string> next_lines(Workers& workers, Scanner& scanner) {
  return workers.run([&scanner] { return scanner.advance(); });
}

void send_progress(Scanner& scanner, Call& call) {
  if (const std::optional<ScanProgress> progress = scanner.take_progress()) {
    call.progress(to_json(*progress).get_object());
  }
}

asio::awaitable<ScanSummary> scan_whole(Workers& workers, const ScanParams& params, Call& call) {
  Scanner scanner(params, call);
  std::string report;
  while (!scanner.is_done()) {
    const std::string lines = co_await next_lines(workers, scanner);
    send_progress(scanner, call);
    if (report.size() + lines.size() > limits::max_frame_bytes) {
      throw Error(Errc::too_large, "the report is over 4 MiB; `scan_stream` has no such limit");
    }
    call.reserve(lines.size());
    report += lines;
  }
  call.set_reply_body(std::move(report));
  co_return scanner.summary();
}

asio::awaitable<ScanSummary> scan_stream(Workers& workers, const ScanParams& params, Stream& call) {
  Scanner scanner(params, call);
  for (bool is_first = true; !scanner.is_done(); is_first = false) {
    std::string lines = co_await next_lines(workers, scanner);
    if (is_first) call.start(json::object());  // Not before, so that a bad root opens no stream.
    send_progress(scanner, call);
    co_await call.write("stdout", std::move(lines));
  }
  co_return scanner.summary();
}

}  // namespace

void add_methods(Registry& registry) {
  const auto workers = std::make_shared<Workers>("scans", 2);
  const auto whole = [workers](const ScanParams& params, Call& call) {
    return scan_whole(*workers, params, call);
  };
  const auto stream = [workers](const ScanParams& params, Stream& call) {
    return scan_stream(*workers, params, call);
  };
  registry.add(methods::scan, whole);
  registry.add(methods::scan_stream, stream);
}

}  // namespace bellhop::agent::scan
