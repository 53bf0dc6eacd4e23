#include "startup/invocation.hpp"

#include "support/number.hpp"
#include "support/posix.hpp"

#include <bellhop/agent_main.hpp>
#include <bellhop/codec.hpp>

#include <boost/json/parse.hpp>

#include <climits>
#include <cstdlib>

namespace bellhop::agent {
namespace {

constexpr std::size_t longest_handover = 64 << 20;

Handover read_handover(int descriptor) {
  const auto text = read_to_end(descriptor, longest_handover, "the handover");
  if (!text) throw Error(Errc::too_large, "the handover has no end");
  const json::value handover = json::parse(*text);
  if (const auto format = handover.at("format").to_number<std::uint32_t>();
      format > Handover::known_format) {
    throw Error(Errc::unsupported,
                fmt::format("its handover has format {}, and this agent reads {}", format,
                            Handover::known_format));
  }
  return from_result<Handover>(handover);
}

}  // namespace

bool is_handed_over() { return !environment_variable(handover_variable).empty(); }

void take_handover(Invocation& invocation) {
  if (!is_handed_over()) return;
  const auto number = parse_number<unsigned>(environment_variable(handover_variable), INT_MAX);
  if (!number) throw Error(Errc::io, fmt::format("{} is no descriptor", handover_variable));
  ::unsetenv(handover_variable);  // NOLINT(*-mt-unsafe): no thread has started.

  const auto descriptor = static_cast<int>(*number);
  invocation.handover = read_handover(descriptor);
  if (descriptor != STDIN_FILENO) ::close(descriptor);
  if (is_update_trial()) invocation.is_machine_init = invocation.handover->is_machine_init;
}

}  // namespace bellhop::agent

bool bellhop::is_update_trial() { return !environment_variable(agent::trial_variable).empty(); }
