// The agent's own handlers, called in this process with no socket.
#include "fs/methods.hpp"
#include "harness/folder.hpp"
#include "harness/loop.hpp"
#include "methods/scan.hpp"
#include "scan/methods.hpp"

#include <bellhop/local_client.hpp>

namespace bellhop::test {
namespace {

struct LocalAgent {
  Registry make_registry() {
    Registry registry;
    agent::fs::add_methods(registry, root, listings, uploads, budget);
    agent::scan::add_methods(registry);
    return registry;
  }

  LocalAgent() = default;
  LocalAgent(const LocalAgent&) = delete;
  LocalAgent& operator=(const LocalAgent&) = delete;
  ~LocalAgent() { loop.run_out(); }

  Folder files;
  MemoryBudget budget{16 << 20};
  Loop loop;
  agent::fs::Root root{files.path()};
  agent::fs::ListingCache listings{loop.executor(), budget};
  agent::fs::PartialUploads uploads{loop.executor()};
  LocalClient client{loop.executor(), make_registry()};
};

TEST_CASE_FIXTURE(LocalAgent, "the file methods write, describe and remove a file") {
  methods::WriteParams write;
  write.path = "/a/note";
  write.mode = 0640;
  write.parents = true;
  loop.wait(client.call(methods::fs_write, write, CallOptions().body("text")));
  CHECK(files.read("a/note") == "text");

  const json::value entry = loop.wait(client.call("fs.stat", params("path", "/../a/note")));
  CHECK(entry.at("size") == 4);
  CHECK(entry.at("mode") == 0640);

  methods::RemoveParams remove{.path = "/a"};
  CHECK(loop.failure(client.call(methods::fs_remove, remove)).errno_name() == "ENOTEMPTY");
  remove.recursive = true;
  loop.wait(client.call(methods::fs_remove, remove));
  CHECK(files.names().empty());
}

TEST_CASE_FIXTURE(LocalAgent,
                  "an upload and a download carry a file that is larger than a window") {
  const std::string bytes = noise(5 << 20);
  const methods::UploadParams destination{.path = "/large"};
  auto upload = loop.wait(client.open(methods::fs_upload, destination));
  loop.wait(upload.write("data", bytes));
  CHECK_FALSE(std::filesystem::exists(files / "large"));
  upload.end();
  loop.wait(upload.wait());

  const methods::DownloadParams source{.path = "/large"};
  auto download = loop.wait(client.open(methods::fs_download, source));
  CHECK(download.start().size == bytes.size());
  std::string read;
  while (const auto chunk = loop.wait(download.read())) read += chunk->bytes;
  CHECK((read == bytes));
  CHECK_NOTHROW(loop.wait(download.wait()));
}

TEST_CASE_FIXTURE(LocalAgent, "a watch gives typed events") {
  const methods::WatchParams watched{.path = "/"};
  auto events = loop.wait(client.open(methods::fs_watch, watched));
  files.write("new", "");
  const FileEvent event = loop.wait(events.read()).value();
  CHECK(event.kind == FileEventKind::created);
  CHECK(event.path == Contains("new"));
}

TEST_CASE_FIXTURE(LocalAgent, "a scan streams its findings") {
  files.write("etc/passwd", "root::0:0::/root:/bin/sh\n");
  LocalCall scan = loop.wait(client.open("scan_stream", params("root", files.path())));
  std::string report;
  while (const auto chunk = loop.wait(scan.read())) report += chunk->bytes;
  CHECK(report == Contains("accounts.empty_password"));
}

}  // namespace

}  // namespace bellhop::test
