#include "fs/methods.hpp"

#include "fs/attributes.hpp"
#include "fs/batches.hpp"
#include "fs/names.hpp"
#include "fs/read.hpp"
#include "fs/streams.hpp"
#include "methods/fs.hpp"
#include "runtime/params.hpp"
#include "support/encoding.hpp"

namespace bellhop::agent::fs {
namespace {

using namespace methods;

struct Files {
  explicit Files(const Root& given) : root(given) {}

  const Root& root;
  Workers workers{"file calls", 8};
};

asio::awaitable<ListResult> serve_list(FileCallContext& context, const ListParams& params,
                                       ListingCache& listing_cache) {
  PendingNames pending_names = listing_cache.take(params);
  auto listing = context.run([&] { return list(context, params, pending_names); });
  ListResult page;
  try {
    page = co_await std::move(listing);
  } catch (...) {
    listing_cache.give_back(params.path, std::nullopt, std::move(pending_names));
    throw;
  }
  listing_cache.give_back(params.path, page.next, std::move(pending_names));
  co_return page;
}

asio::awaitable<ReadResult> serve_read(FileCallContext& context, const ReadParams& params,
                                       Call& call) {
  const bool raw = params.raw.value_or(false);
  std::optional<std::vector<std::uint64_t>> more_sizes;
  auto reading = context.run([&] {
    Contents contents = read(context, params);
    if (params.more_paths) more_sizes = read_more(context, params, contents);
    if (!raw) {
      call.reserve(contents.bytes.size() / 3 * 4);
      contents.bytes = to_base64(contents.bytes);
    }
    return contents;
  });
  Contents contents = co_await std::move(reading);

  ReadResult result{contents.file_size, contents.eof, std::nullopt, std::move(more_sizes)};
  if (raw) {
    call.set_reply_body(std::move(contents.bytes));
  } else {
    result.bytes = std::move(contents.bytes);
  }
  co_return result;
}

asio::awaitable<WriteResult> serve_write(FileCallContext& context, const WriteParams& params,
                                         Call& call) {
  std::optional<std::string>& body = call.body();
  if (body && params.bytes) reject_param("bytes", "cannot be given together with a body");
  if (!body && !params.bytes) reject_param("bytes", "is missing, and there is no body");
  return context.run([&] {
    if (params.bytes) {
      call.reserve(params.bytes->size() / 4 * 3);
      body = from_base64(*params.bytes);
    }
    if (!body) reject_param("bytes", "is not valid base64");
    return write_all_files(context, params, *body);
  });
}

/// A handler that gives `serve` the call's context.
template <class Params, class Context, class Serve>
auto with_context(std::shared_ptr<Files> files, Serve serve) {
  using Work = std::invoke_result_t<Serve, FileCallContext&, const Params&, Context&>;
  return [files = std::move(files), serve](const Params& params, Context& call) -> Work {
    // NOLINTNEXTLINE(*-const-correctness): some of the handlers change it.
    FileCallContext context(files->root, files->workers, call, params.user);
    co_return co_await serve(context, params, call);
  };
}

template <class Work, class Params, class Context>
auto handler(std::shared_ptr<Files> files,
             Work (*serve)(FileCallContext&, const Params&, Context&)) {
  return with_context<Params, Context>(std::move(files), serve);
}

/// For a method that is one trip to a thread.
template <class Result, class Params>
auto handler(std::shared_ptr<Files> files, Result (*work)(FileCallContext&, const Params&)) {
  return with_context<Params, Call>(
      std::move(files), [work](FileCallContext& context, const Params& params, Call& /*call*/) {
        return context.run([&, work] { return work(context, params); });
      });
}

}  // namespace

void add_methods(Registry& registry, const Root& root, ListingCache& listing_cache,
                 PartialUploads& uploads, MemoryBudget& optional_buffers) {
  const auto files = std::make_shared<Files>(root);
  const auto list_page = [&listing_cache](FileCallContext& context, const ListParams& params,
                                          Call& /*call*/) {
    return serve_list(context, params, listing_cache);
  };
  const auto send = [&](FileCallContext& context, const DownloadParams& params, Stream& call) {
    return download(context, params, call, optional_buffers);
  };
  const auto receive = [&](FileCallContext& context, const UploadParams& params, Stream& call) {
    return upload(context, params, call, optional_buffers, uploads);
  };
  const auto set = [](FileCallContext& context, const SetParams& params, Call& call) {
    if (params.recursive == true) call.set_default_deadline(long_file_call);
    return context.run([&] { return set_attributes(context, params); });
  };
  registry.add(fs_stat, handler(files, fs::stat));
  registry.add(fs_list, with_context<ListParams, Call>(files, list_page));
  registry.add(fs_read, handler(files, serve_read));
  registry.add(fs_write, handler(files, serve_write));
  registry.add(fs_mkdir, handler(files, make_directory));
  registry.add(fs_remove, handler(files, fs::remove));
  registry.add(fs_rename, handler(files, fs::rename));
  registry.add(fs_symlink, handler(files, make_link));
  registry.add(fs_link, handler(files, make_hard_link));
  registry.add(fs_mknod, handler(files, make_special_file));
  registry.add(fs_set, with_context<SetParams, Call>(files, set));
  registry.add(fs_hash, handler(files, fs::hash));
  registry.add(fs_download, with_context<DownloadParams, Stream>(files, send));
  registry.add(fs_upload, with_context<UploadParams, Stream>(files, receive));
  registry.add(fs_watch, handler(files, watch));
}

}  // namespace bellhop::agent::fs
