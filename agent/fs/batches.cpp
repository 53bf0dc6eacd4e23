#include "fs/batches.hpp"

#include "fs/write.hpp"
#include "runtime/params.hpp"
#include "support/time.hpp"

#include <fmt/format.h>

namespace bellhop::agent::fs {
namespace {

/// No further file is begun after this long. On a slow disk, a whole batch could outlast its
/// deadline, or look like a thread that is stuck.
constexpr std::chrono::seconds max_batch_time(2);

void check_count(std::string_view param, std::size_t count) {
  if (count <= methods::max_more_files) return;
  reject_param(param, fmt::format("holds at most {} files", methods::max_more_files));
}

/// How many of a write's bytes are those of its first file.
std::size_t size_of_first(const std::vector<methods::FileToWrite>& more, std::size_t total) {
  for (const methods::FileToWrite& file : more) {
    if (file.size > total) reject_param("more_files", "has sizes beyond the bytes that were sent");
    total -= file.size;
  }
  return total;
}

}  // namespace

std::vector<std::uint64_t> read_more(FileCallContext& context, const methods::ReadParams& params,
                                     Contents& first) {
  check_count("more_paths", params.more_paths->size());
  std::vector<std::uint64_t> sizes;
  if (!first.eof) return sizes;

  const std::size_t length = params.len.value_or(methods::max_read_bytes);
  const Time end = Clock::now() + max_batch_time;
  try {
    context.reserve_up_to(2 * length);  // For all the bytes, and for the file that is being read.
    first.bytes.reserve(length);
    for (const Bytes& path : *params.more_paths) {
      context.throw_if_cancelled();
      if (Clock::now() >= end) break;
      const Contents next = read(context, {path, 0, length - first.bytes.size(), true});
      if (!next.eof) break;
      first.bytes += next.bytes;
      sizes.push_back(next.bytes.size());
    }
  } catch (const Error&) {  // NOLINT(*-empty-catch): the result tells how far it came.
  }
  return sizes;
}

methods::WriteResult write_all_files(const FileCallContext& context,
                                     const methods::WriteParams& params, std::string_view bytes) {
  methods::UploadParams next = as_upload(params);
  if (!params.more_files) return write(context, next, bytes);

  check_count("more_files", params.more_files->size());
  if (params.append == true) reject_param("more_files", "cannot go with `append`");
  std::size_t offset = size_of_first(*params.more_files, bytes.size());
  methods::WriteResult result = write(context, next, bytes.substr(0, offset));
  result.more_results.emplace();
  const Time end = Clock::now() + max_batch_time;
  try {
    for (const methods::FileToWrite& file : *params.more_files) {
      context.throw_if_cancelled();
      if (Clock::now() >= end) break;
      next.path = file.path;
      next.mode = file.mode;
      next.mtime_ns = file.mtime_ns;
      next.preserve = file.preserve;
      methods::WriteResult written = write(context, next, bytes.substr(offset, file.size));
      result.more_results->push_back({std::move(written.not_kept)});
      offset += file.size;
    }
  } catch (const Error&) {  // NOLINT(*-empty-catch): the result tells how far it came.
  }
  return result;
}

}  // namespace bellhop::agent::fs
