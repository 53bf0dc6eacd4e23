#include "library/tree/batches.hpp"

#include "library/reject.hpp"
#include "library/tree/incoming_file.hpp"
#include "library/tree/push.hpp"

#include <span>

namespace bellhop::tree {
namespace {

/// The most bytes of the files in one batch. A ping may have to wait behind that much.
constexpr std::size_t max_batch_bytes = 256 << 10;

/// A pull begins no further file of a batch after this long, since it notes no progress meanwhile.
constexpr Duration max_write_time(250);

/// Reads `files` into `bytes`, in order, as far as it can.
std::vector<methods::FileToWrite> read_batch(TransferContext& context, const Items& files,
                                             std::string& bytes) {
  std::vector<methods::FileToWrite> batch;
  bytes.reserve(max_batch_bytes);
  try {
    for (Item* file : files) {
      const std::optional<std::string> whole = read_small_file(context, *file);
      if (!whole || bytes.size() + whole->size() > max_batch_bytes) break;
      methods::SetParams metadata = context.rules().metadata_of(*file);
      batch.push_back({context.guest().path_of(*file), whole->size(), metadata.mode,
                       metadata.mtime_ns, std::move(metadata.preserve)});
      bytes += *whole;
      context.note_work();
    }
  } catch (const Error& error) {
    if (!context.is_unreadable(error)) throw;
  }
  return batch;
}

/// The bytes of each of `files` that a read has given, until one is not as it was listed.
std::vector<std::string_view> split_batch(const Reply& reply, const Items& files) {
  auto result = from_result<methods::ReadResult>(reply.result);
  auto sizes = std::move(result.more_sizes).value_or(std::vector<std::uint64_t>());
  std::string_view rest = reply.body;
  std::uint64_t first_size = rest.size();
  for (const std::uint64_t size : sizes) {
    if (size > first_size) reject(Errc::bad_reply, "the agent sent fewer bytes than it announced");
    first_size -= size;
  }
  sizes.insert(sizes.begin(), first_size);

  std::vector<std::string_view> contents;
  for (std::size_t at = 0; result.eof && at < std::min(sizes.size(), files.size()); ++at) {
    if (sizes[at] != files[at]->size) break;
    contents.push_back(rest.substr(0, sizes[at]));
    rest.remove_prefix(sizes[at]);
  }
  return contents;
}

void note_copied(TransferContext& context, Item& file, std::uint64_t size,
                 const methods::Refusals& refusals) {
  context.manifest().advance_to(file, size);
  context.manifest().note_not_kept(file, refusals);
  context.manifest().finish(file);
}

}  // namespace

Batches make_batches(const Items& small_files) {
  Batches batches;
  std::uint64_t bytes = 0;
  for (Item* file : small_files) {  // NOLINT(*-const-correctness): a batch holds it as it is.
    if (file->is_skipped) continue;
    // A file that the caller named, or that has links or attributes, has rules of its own.
    if (file->parent == nullptr || file->details || file->has_other_names) {
      batches.alone.push_back(file);
      continue;
    }
    if (batches.shared.empty() || batches.shared.back().size() > methods::max_more_files ||
        bytes + file->size > max_batch_bytes) {
      batches.shared.emplace_back();
      bytes = 0;
    }
    batches.shared.back().push_back(file);
    bytes += file->size;
  }
  return batches;
}

asio::awaitable<std::size_t> push_batch(TransferContext& context, const Items& files) {
  std::string bytes;
  const std::vector<methods::FileToWrite> batch = read_batch(context, files, bytes);
  if (batch.empty()) co_return 0;

  const GuestTree& guest = context.guest();
  methods::WriteParams request;
  request.path = batch.front().path;
  request.mode = batch.front().mode;
  request.mtime_ns = batch.front().mtime_ns;
  request.preserve = batch.front().preserve;
  request.user = guest.user();
  request.force = true;
  request.more_files.emplace(batch.begin() + 1, batch.end());
  auto writing = guest.agent().call(methods::fs_write, request,
                                    guest.deadline().next_call().body(std::move(bytes)));
  methods::WriteResult first = co_await std::move(writing);

  auto results = std::move(first.more_results).value_or(std::vector<methods::SetResult>());
  results.insert(results.begin(), methods::SetResult{std::move(first.not_kept)});
  if (results.size() > batch.size())
    reject(Errc::bad_reply, "the agent wrote files that it never got");
  for (std::size_t at = 0; at < results.size(); ++at) {
    note_copied(context, *files[at], batch[at].size,
                results[at].not_kept.value_or(methods::Refusals()));
  }
  co_return results.size();
}

asio::awaitable<std::size_t> pull_batch(TransferContext& context, const Items& files) {
  const GuestTree& guest = context.guest();
  methods::ReadParams request{
      guest.path_of(*files.front()), 0, files.front()->size, true, guest.user(),
      std::vector<Bytes>()};
  for (const Item* file : std::span(files).subspan(1)) {
    request.more_paths->emplace_back(guest.path_of(*file));
    *request.len += file->size;
  }
  auto reading = guest.agent().call<Reply>(methods::fs_read, request, guest.deadline().next_call());
  const Reply reply = co_await std::move(reading);
  const std::vector<std::string_view> contents = split_batch(reply, files);

  // To create the files is most of a pull's work, so several threads share it.
  std::vector<methods::Refusals> refusals;
  auto writing = context.writers().run([&] {
    HostTree host(Role::destination, context.rules().xattr_set());
    const Time end = Clock::now() + max_write_time;
    for (std::size_t at = 0; at < contents.size() && Clock::now() < end; ++at) {
      context.tasks().throw_if_cancelled();
      IncomingFile incoming(host, context.rules(), *files[at]);
      incoming.add(0, contents[at]);
      refusals.push_back(incoming.finish());
    }
  });
  co_await std::move(writing);
  for (std::size_t at = 0; at < refusals.size(); ++at) {
    note_copied(context, *files[at], contents[at].size(), refusals[at]);
  }
  co_return refusals.size();
}

}  // namespace bellhop::tree
