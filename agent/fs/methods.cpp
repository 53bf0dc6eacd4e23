#include "fs/methods.hpp"

#include "fs/names.hpp"
#include "fs/read.hpp"
#include "fs/streams.hpp"
#include "fs/write.hpp"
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

asio::awaitable<StatResult> serve_stat(FileCallContext& context, const StatParams& params,
                                       Call& /*call*/) {
  return context.run([&] {
    const std::optional<FileEntry> entry = stat(context, params);
    if (entry && entry->target) context.reserve_up_to(6 * entry->target->size());  // Once escaped.
    return StatResult{entry};
  });
}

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
  auto reading = context.run([&] {
    Contents contents = read(context, params);
    if (!raw) {
      call.reserve(contents.bytes.size() / 3 * 4);
      contents.bytes = to_base64(contents.bytes);
    }
    return contents;
  });
  Contents contents = co_await std::move(reading);

  ReadResult result{contents.file_size, contents.eof, std::nullopt};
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
    write(context, as_upload(params), *body);
    return WriteResult{body->size()};
  });
}

/// A handler that gives `serve` the call's actor.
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

template <class Work, class Params>
auto handler(std::shared_ptr<Files> files,
             Work (*serve)(FileCallContext&, const Params&, Stream&, MemoryBudget&),
             MemoryBudget& budget) {
  return with_context<Params, Stream>(
      std::move(files),
      [serve, &budget](FileCallContext& context, const Params& params, Stream& call) {
        return serve(context, params, call, budget);
      });
}

/// For a method that is one trip to a thread, and has no result.
template <class Params>
auto handler(std::shared_ptr<Files> files, void (*change)(FileCallContext&, const Params&)) {
  return with_context<Params, Call>(
      std::move(files), [change](FileCallContext& context, const Params& params, Call& /*call*/) {
        return context.run([&, change] { change(context, params); });
      });
}

}  // namespace

void add_methods(Registry& registry, const Root& root, ListingCache& listing_cache,
                 MemoryBudget& optional_buffers) {
  const auto files = std::make_shared<Files>(root);
  const auto list_page = [&listing_cache](FileCallContext& context, const ListParams& params,
                                          Call& /*call*/) {
    return serve_list(context, params, listing_cache);
  };
  registry.add(fs_stat, handler(files, serve_stat));
  registry.add(fs_list, with_context<ListParams, Call>(files, list_page));
  registry.add(fs_read, handler(files, serve_read));
  registry.add(fs_write, handler(files, serve_write));
  registry.add(fs_mkdir, handler(files, make_directory));
  registry.add(fs_remove, handler(files, fs::remove));
  registry.add(fs_rename, handler(files, fs::rename));
  registry.add(fs_symlink, handler(files, make_link));
  registry.add(fs_set, handler(files, set_attributes));
  registry.add(fs_download, handler(files, download, optional_buffers));
  registry.add(fs_upload, handler(files, upload, optional_buffers));
  registry.add(fs_watch, handler(files, watch));
}

}  // namespace bellhop::agent::fs
