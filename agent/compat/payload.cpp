#include "compat/payload.hpp"

#include "rpc/server/foreign/inner_call.hpp"
#include "wire/limits.hpp"

#include <algorithm>

namespace bellhop::agent::compat {

asio::awaitable<json::object> upload_payload(rpc::Exchange& exchange, std::string method,
                                             json::object params) {
  const auto piece_bytes = std::min<std::uint64_t>(exchange.trailer_bytes(), wire::max_data_bytes);
  rpc::InnerCall stream(exchange, std::move(method), std::move(params), piece_bytes);
  co_await stream.start_result();
  for (;;) {
    std::string bytes = co_await exchange.read_trailer();
    if (bytes.empty()) break;
    co_await stream.write("data", std::move(bytes));
  }
  stream.end();
  co_return co_await stream.result();
}

}  // namespace bellhop::agent::compat
