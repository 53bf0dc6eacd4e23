#pragma once

#include <bellhop/error.hpp>

namespace bellhop {

/// Throws an error about an answer that the agent gave.
[[noreturn]] inline void reject(Errc code, std::string message) {
  throw Error(code, std::move(message)).with_delivery(Delivery::answered);
}

}  // namespace bellhop
