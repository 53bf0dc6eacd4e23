#pragma once

#include <bellhop/error.hpp>

namespace bellhop {

/// For an error that is about the agent's answer.
[[noreturn]] inline void reject(Errc code, std::string message) {
  throw Error(code, std::move(message)).with_delivery(Delivery::answered);
}

}  // namespace bellhop
