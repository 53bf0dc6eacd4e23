#include "compat/op_files.hpp"

#include "compat/listing.hpp"
#include "compat/payload.hpp"
#include "methods/fs.hpp"
#include "wire/json_writer.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace bellhop::agent::compat {
namespace {

asio::awaitable<std::string> format_op_entry(const DirEntry& entry) {
  co_return json::serialize(to_json(entry));
}

}  // namespace

asio::awaitable<void> list_directory(rpc::Exchange& exchange) {
  const std::string entries = co_await list_whole(
      exchange, exchange.take_params(), format_op_entry,
      "; to get them in pages, give `limit`, and pass each reply's `next` as `after`");

  std::string frame;
  wire::append_message(frame, [&](wire::JsonWriter& writer) {
    writer.raw("{");
    if (exchange.id()) writer.key("id").id(*exchange.id());
    writer.key("entries").raw("[");
    writer.raw(entries);
    writer.raw("]}");
  });
  exchange.reply_encoded(std::move(frame));
}

asio::awaitable<void> read_rest_of_file(rpc::Exchange& exchange) {
  json::object result = co_await exchange.call("fs.read", exchange.take_params());
  if (result["eof"] != true) {
    throw Error(Errc::too_large,
                fmt::format("the file is too large for one reply; to get it in parts, give "
                            "`offset` and a `len` of up to {}, until `eof` is true",
                            methods::max_read_bytes))
        .with_field("len");
  }
  exchange.reply(std::move(result));
}

asio::awaitable<void> write_payload(rpc::Exchange& exchange) {
  json::object params = exchange.take_params();
  const bool are_at_odds = params["len"] != nullptr && params["len"] != exchange.trailer_bytes();
  if (are_at_odds) throw Error(Errc::invalid_params, "`size` and `len` differ").with_field("len");
  params.erase("len");
  params.erase("bytes");
  params["size"] = exchange.trailer_bytes();
  json::object result = co_await upload_payload(exchange, "fs.upload", std::move(params));
  exchange.reply(std::move(result));
}

}  // namespace bellhop::agent::compat
