#include "methods/exec.hpp"

#include "support/time.hpp"

namespace bellhop::methods {

using namespace std::chrono_literals;

Duration exec_timeout(const ExecParams& params) {
  return params.timeout_ms ? from_milliseconds(*params.timeout_ms) : 10min;
}

Duration exec_deadline(const ExecParams& params) {
  const Duration timeout = exec_timeout(params);
  return timeout == 0s ? timeout
                       : timeout + from_milliseconds(params.kill_after_ms.value_or(0)) + 5s;
}

}  // namespace bellhop::methods
