#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <string>

namespace bellhop {

/// A result with its body, from `call<Reply>`.
struct Reply {
  json::value result;
  std::string body;
};

}  // namespace bellhop
