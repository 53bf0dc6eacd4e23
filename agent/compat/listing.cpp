#include "compat/listing.hpp"

#include "methods/fs.hpp"

#include <bellhop/codec.hpp>
#include <bellhop/limits.hpp>

#include <fmt/format.h>

namespace bellhop::agent::compat {

asio::awaitable<std::string> list_whole(CompatRequest& request, json::object params,
                                        FormatEntry format_entry, std::string_view advice) {
  constexpr std::size_t envelope_bytes = 512;
  std::string entries;
  for (;;) {
    json::object listed = co_await request.call("fs.list", params);
    const auto page = from_result<methods::ListResult>(std::move(listed));

    const std::size_t before = entries.size();
    for (const DirEntry& entry : page.entries) {
      if (!entries.empty()) entries += ',';
      entries += co_await format_entry(entry);
    }
    if (entries.size() + envelope_bytes > limits::max_frame_bytes) {
      const Bytes path = from_params<methods::ListParams>(params).path;
      throw Error(Errc::too_large,
                  fmt::format("list {}: its entries would take over 4 MiB{}", path.str(), advice));
    }
    request.reserve(entries.size() - before);

    if (!page.next) co_return entries;
    params["after"] = bellhop::params("after", page.next).at("after");
  }
}

}  // namespace bellhop::agent::compat
