#pragma once

#include <bellhop/registry.hpp>

namespace bellhop::rpc {

/// Adds `ping`, `hello` and `auth`, which a client needs of every server.
void add_builtin_methods(Registry& registry);

inline bool is_builtin_method(std::string_view name) {
  return name == "ping" || name == "hello" || name == "auth";
}

}  // namespace bellhop::rpc
