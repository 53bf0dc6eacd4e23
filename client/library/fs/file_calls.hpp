#pragma once

#include "library/shared_deadline.hpp"
#include "methods/fs.hpp"

#include <bellhop/client.hpp>
#include <bellhop/file_options.hpp>

/// Turns the options of a file call into its params and its `CallOptions`.

namespace bellhop {

/// With less, a fast connection runs dry while the agent waits for credit.
inline constexpr std::size_t download_window = 2 << 20;

template <class Options>
auto request_for(Bytes path, const Options& options) {
  auto request = options.values();
  request.path = std::move(path);
  request.user = options.common().user;
  return request;
}

/// For an operation that takes one call.
template <class Options>
CallOptions single_call(const Options& options) {
  CallOptions call;
  if (const auto deadline = options.common().deadline) call.deadline(*deadline);
  return call;
}

}  // namespace bellhop
