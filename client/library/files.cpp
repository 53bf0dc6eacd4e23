#include "countdown.hpp"
#include "support/suspend.hpp"
#include "support/time.hpp"
#include "wire/text.hpp"

#include <bellhop/agent.hpp>

#include <fmt/core.h>

namespace bellhop {
namespace {

using namespace methods;

/// What a page costs even when it is empty, so that a listing without end runs out of room too.
constexpr std::size_t least_page_bytes = 32 << 10;

CallOptions single_call(std::optional<Duration> deadline) {
  CallOptions options;
  if (deadline) options.deadline(*deadline);
  return options;
}

struct Existence {
  bool exists = false;
};
BOOST_DESCRIBE_STRUCT(Existence, (), (exists))

[[noreturn]] void reject(Errc code, std::string message) {
  throw Error(code, std::move(message)).with_delivery(Delivery::answered);
}

void check_size(std::size_t size, const ReadOptions& options, const Bytes& path) {
  if (size <= options.max_bytes()) return;
  reject(Errc::too_large,
         fmt::format("{} would take over {} bytes; ReadOptions::max_bytes raises that", path.str(),
                     options.max_bytes()));
}

/// A caller may well join such a name to a path on the host.
void check_name(std::string_view name, const std::vector<DirEntry>& before) {
  if (name.empty() || name == "." || name == ".." ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos) {
    reject(Errc::bad_reply, fmt::format("the agent listed \"{}\", which cannot be a file's name",
                                        wire::excerpt(name)));
  }
  if (!before.empty() && name <= before.back().name.str()) {
    reject(Errc::bad_reply,
           fmt::format("the agent listed \"{}\" twice or out of order", wire::excerpt(name)));
  }
}

asio::awaitable<std::optional<FileEntry>> to_entry(asio::awaitable<json::value> call) {
  const json::value result = co_await std::move(call);
  if (!from_result<Existence>(result).exists) co_return std::nullopt;
  co_return from_result<FileEntry>(result);
}

asio::awaitable<std::vector<DirEntry>> list_pages(Client agent, Bytes path, ReadOptions options) {
  const Countdown countdown(options.deadline());
  ListParams request{std::move(path), std::nullopt, std::nullopt};
  std::vector<DirEntry> entries;
  std::size_t size = 0;
  for (;;) {
    ListResult page = co_await agent.call<ListResult>("fs.list", request, countdown.next_call());
    std::size_t page_size = 0;
    for (DirEntry& entry : page.entries) {
      check_name(entry.name, entries);
      page_size += sizeof entry + entry.name.size() + (entry.target ? entry.target->size() : 0);
      entries.push_back(std::move(entry));
    }
    size += page.next ? std::max(page_size, least_page_bytes) : page_size;
    check_size(size, options, request.path);
    if (!page.next) co_return entries;
    request.after = std::move(page.next);
  }
}

asio::awaitable<FilePart> read_once(Client agent, Bytes path, std::uint64_t offset,
                                    std::size_t length, CallOptions options) {
  const ReadParams request{std::move(path), offset, length, true};
  Reply reply = co_await agent.call<Reply>("fs.read", request, std::move(options));
  const auto result = from_result<ReadResult>(reply.result);
  if (reply.body.size() > length || (reply.body.size() < length && !result.eof)) {
    reject(Errc::bad_reply,
           fmt::format("the agent sent {} bytes for a read of {}", reply.body.size(), length));
  }
  FilePart part{std::move(reply.body), result.size, result.eof};
  co_return part;
}

asio::awaitable<std::string> read_whole(Client agent, Bytes path, ReadOptions options) {
  const Countdown countdown(options.deadline());
  std::string bytes;
  for (;;) {
    const FilePart part =
        co_await read_once(agent, path, bytes.size(), max_read_bytes, countdown.next_call());
    check_size(bytes.size() + part.bytes.size(), options, path);
    bytes += part.bytes;
    if (part.eof) co_return bytes;
  }
}

}  // namespace

asio::awaitable<std::optional<FileEntry>> Agent::stat(Bytes path,
                                                      const StatOptions& options) const {
  StatParams request = options.params();
  request.path = std::move(path);
  return to_entry(call("fs.stat", request, single_call(options.deadline())));
}

asio::awaitable<std::vector<DirEntry>> Agent::list(Bytes path, const ReadOptions& options) const {
  return list_pages(*this, std::move(path), options);
}

asio::awaitable<std::string> Agent::read_file(Bytes path, const ReadOptions& options) const {
  return read_whole(*this, std::move(path), options);
}

asio::awaitable<FilePart> Agent::read_part(Bytes path, std::uint64_t offset, std::size_t length,
                                           const ReadOptions& options) const {
  return read_once(*this, std::move(path), offset, length, single_call(options.deadline()));
}

asio::awaitable<void> Agent::write_file(Bytes path, std::string bytes,
                                        const WriteOptions& options) const {
  WriteParams request = options.params();
  request.path = std::move(path);
  return drop_result(call<WriteResult>("fs.write", request,
                                       single_call(options.deadline()).body(std::move(bytes))));
}

}  // namespace bellhop
