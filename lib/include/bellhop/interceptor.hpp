#pragma once

#include <bellhop/error.hpp>

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace bellhop {

class Call;

/// Named strings that travel with a call, apart from its params, such as a W3C `traceparent`.
using Metadata = std::map<std::string, std::string, std::less<>>;

/// Runs once when an intercepted call has ended. `error` is null if the call succeeded.
/// Exceptions from it are ignored.
using OnCallEnd = std::function<void(const Error* error)>;

/// Runs before a client sends a call, and may change the metadata. If it throws, the call fails and
/// is not sent. The function that it returns may be empty.
using ClientInterceptor = std::function<OnCallEnd(std::string_view method, Metadata& metadata)>;

/// Runs before a handler. If it throws, the call fails and the handler does not run. The function
/// that it returns may be empty.
using ServerInterceptor = std::function<OnCallEnd(Call& call)>;

}  // namespace bellhop
