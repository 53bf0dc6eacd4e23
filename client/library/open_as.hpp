#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>

#include <utility>

namespace bellhop {

/// Awaits `opening`, and makes a `Handle` of its result and then `more`.
template <class Handle, class Opened, class... More>
asio::awaitable<Handle> open_as(asio::awaitable<Opened> opening, More... more) {
  Opened opened = co_await std::move(opening);
  co_return Handle(std::move(opened), std::move(more)...);
}

}  // namespace bellhop
