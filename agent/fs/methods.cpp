#include "fs/methods.hpp"

#include "fs/inspect.hpp"
#include "fs/read.hpp"
#include "fs/write.hpp"
#include "runtime/params.hpp"
#include "runtime/workers.hpp"
#include "wire/text.hpp"

namespace bellhop::agent::fs {
namespace {

using namespace methods;

Reserve reserve_from(Call& call) {
  return [&call](std::size_t bytes) { call.reserve(bytes); };
}

/// Any file call can block, so each does all of its work on another thread.
class Files {
 public:
  explicit Files(const std::string& root) : root_(root), workers_("file calls", 8) {}

  asio::awaitable<json::value> stat(const StatParams& params, Call& /*call*/) {
    return workers_.run([&] {
      const std::optional<FileEntry> entry = fs::stat(root_, params);
      json::value result = entry ? to_json(*entry) : json::object();
      result.get_object()["exists"] = entry.has_value();
      return result;
    });
  }

  asio::awaitable<ListResult> list(const ListParams& params, Call& call) {
    return workers_.run([&] { return fs::list(root_, params, reserve_from(call)); });
  }

  asio::awaitable<ReadResult> read(const ReadParams& params, Call& call) {
    const bool raw = params.raw.value_or(false);
    auto reading = workers_.run([&] {
      Contents contents = fs::read(root_, params, reserve_from(call));
      if (!raw) {
        call.reserve(contents.bytes.size() / 3 * 4);
        contents.bytes = wire::to_base64(contents.bytes);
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

  asio::awaitable<WriteResult> write(const WriteParams& params, Call& call) {
    std::optional<std::string>& body = call.body();
    if (body && params.bytes) reject_param("bytes", "cannot be given together with a body");
    if (!body && !params.bytes) reject_param("bytes", "is missing, and there is no body");
    return workers_.run([&] {
      if (params.bytes) {
        call.reserve(params.bytes->size() / 4 * 3);
        body = wire::from_base64(*params.bytes);
      }
      if (!body) reject_param("bytes", "is not valid base64");
      fs::write(root_, params, *body, [&] { return call.is_over(); });
      return WriteResult{body->size()};
    });
  }

 private:
  Root root_;
  Workers workers_;
};

template <class Result, class Params>
auto handler(std::shared_ptr<Files> files, Result (Files::*method)(const Params&, Call&)) {
  return [files = std::move(files), method](const Params& params, Call& call) {
    return (*files.*method)(params, call);
  };
}

}  // namespace

void add_methods(Registry& registry, const std::string& root) {
  const auto files = std::make_shared<Files>(root);
  const Traits traits = Traits().group("fs");
  registry.add("fs.stat", handler(files, &Files::stat), traits);
  registry.add("fs.list", handler(files, &Files::list), traits);
  registry.add("fs.read", handler(files, &Files::read), traits);
  registry.add("fs.write", handler(files, &Files::write), Traits(traits).takes_body());
}

}  // namespace bellhop::agent::fs
