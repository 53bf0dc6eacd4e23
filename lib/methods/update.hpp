#pragma once

#include <bellhop/method.hpp>

#include <boost/describe/class.hpp>

#include <chrono>
#include <cstdint>
#include <string>

namespace bellhop::methods {

inline constexpr std::uint64_t max_update_bytes = 1 << 30;
inline constexpr std::chrono::minutes update_deadline(10);

/// Of the new binary, which follows on the channel `data`.
struct UpdateParams {
  std::uint64_t size = 0;
  std::string sha256;  ///< In hex.
};
BOOST_DESCRIBE_STRUCT(UpdateParams, (), (size, sha256))

inline constexpr StreamMethod<UpdateParams> update{
    "update", {.group = "update", .deadline = update_deadline}};

}  // namespace bellhop::methods
