#include "compat/op_files.hpp"

#include "compat/listing.hpp"
#include "compat/payload.hpp"
#include "compat/replies.hpp"
#include "methods/fs.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace bellhop::agent::compat {
namespace {

asio::awaitable<std::string> format_op_entry(const DirEntry& entry) {
  co_return json::serialize(to_json(entry));
}

}  // namespace

asio::awaitable<void> list_directory(CompatRequest& request) {
  const std::string entries = co_await list_whole(
      request, request.take_params(), format_op_entry,
      "; to get them in pages, give `limit`, and pass each reply's `next` as `after`");

  request.reply_encoded(op_reply(request.id(), [&](JsonWriter& writer) {
    writer.key("entries").raw("[");
    writer.raw(entries);
    writer.raw("]");
  }));
}

asio::awaitable<void> read_rest_of_file(CompatRequest& request) {
  json::object result = co_await request.call("fs.read", request.take_params());
  if (result["eof"] != true) {
    throw Error(Errc::too_large,
                fmt::format("the file is too large for one reply; to get it in parts, give "
                            "`offset` and a `len` of up to {}, until `eof` is true",
                            methods::max_read_bytes))
        .with_field("len");
  }
  request.reply(result);
}

asio::awaitable<void> write_payload(CompatRequest& request) {
  json::object params = request.take_params();
  const bool are_at_odds = params["len"] != nullptr && params["len"] != request.trailer_bytes();
  if (are_at_odds) throw Error(Errc::invalid_params, "`size` and `len` differ").with_field("len");
  params.erase("len");
  params.erase("bytes");
  params["size"] = request.trailer_bytes();
  const json::object result = co_await upload_payload(request, "fs.upload", std::move(params));
  request.reply(result);
}

}  // namespace bellhop::agent::compat
