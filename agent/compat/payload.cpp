#include "compat/payload.hpp"

#include <bellhop/limits.hpp>

#include <algorithm>

namespace bellhop::agent::compat {

asio::awaitable<json::object> upload_payload(CompatRequest& request, std::string method,
                                             json::object params) {
  const auto piece_bytes = std::min<std::uint64_t>(request.trailer_bytes(), limits::max_data_bytes);
  LocalCall stream = request.open(std::move(method), std::move(params), piece_bytes);
  co_await stream.wait_for_start();
  for (;;) {
    std::string bytes = co_await request.read_trailer();
    if (bytes.empty()) break;
    co_await stream.write("data", std::move(bytes));
  }
  stream.end();
  co_return co_await request.result_of(stream);
}

}  // namespace bellhop::agent::compat
