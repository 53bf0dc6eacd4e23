#pragma once

#include "library/shared_deadline.hpp"
#include "methods/fs.hpp"
#include "support/access.hpp"

#include <bellhop/client.hpp>
#include <bellhop/file_options.hpp>

/// What the file calls share.
namespace bellhop {

/// The deadline and the user, which are the base's.
template <class Options>
const detail::FileValues& common_values_of(const detail::FileOptions<Options>& options) {
  return values_of(options);
}

template <class Options>
auto request_for(Bytes path, const Options& options) {
  auto request = params_of(options);
  request.path = std::move(path);
  request.user = common_values_of(options).user;
  return request;
}

template <class Options>
CallOptions single_call(const Options& options) {
  CallOptions call;
  if (const auto deadline = common_values_of(options).deadline) call.deadline(*deadline);
  return call;
}

}  // namespace bellhop
