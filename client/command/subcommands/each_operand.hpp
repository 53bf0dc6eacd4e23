#pragma once

#include "command/advice.hpp"
#include "command/display/output.hpp"
#include "command/subcommand.hpp"

namespace bellhop::command {

/// Runs `Action` on each operand but the last `Spared`. As `ls` and `kill` do, it goes on after one
/// that the agent refuses, or that does not exist.
template <asio::awaitable<void> (*Action)(const Context&, const std::string&),
          std::size_t Spared = 0>
asio::awaitable<int> for_each_operand(const Context& context) {
  int status = 0;
  const Words& operands = context.operands;
  for (const std::string& operand : std::span(operands).first(operands.size() - Spared)) {
    try {
      co_await Action(context, operand);
    } catch (const Error& error) {
      const bool is_refusal = error.delivery() == Delivery::answered && !counts_as_unreached(error);
      if (!is_refusal && error.errc() != Errc::not_found) throw;
      report_failure(error, context);
      status = exit_refused;
    }
  }
  co_return status;
}

}  // namespace bellhop::command
