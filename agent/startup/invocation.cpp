#include "startup/invocation.hpp"

#include "support/fd.hpp"
#include "support/number.hpp"
#include "support/posix.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/parse.hpp>

#include <array>
#include <climits>
#include <cstdlib>

namespace bellhop::agent {
namespace {

constexpr std::size_t longest_handover = 64 << 20;

Handover read_handover(int descriptor) {
  std::string text;
  std::array<char, 4096> block{};
  while (const ssize_t count = ::read(descriptor, block.data(), block.size())) {
    text.append(block.data(), static_cast<std::size_t>(checked(count, "read the handover")));
    if (text.size() > longest_handover) throw Error(Errc::too_large, "the handover has no end");
  }
  auto handover = from_result<Handover>(json::parse(text));
  if (handover.format > Handover::known_format) {
    throw Error(Errc::unsupported,
                fmt::format("its handover has format {}, and this agent reads {}", handover.format,
                            Handover::known_format));
  }
  return handover;
}

}  // namespace

bool is_handed_over() { return !environment_variable(handover_variable).empty(); }

void take_handover(Invocation& invocation) {
  Words& arguments = invocation.arguments;
  if (!arguments.empty() && arguments.front() == trial_flag) {
    arguments.erase(arguments.begin());
    invocation.is_trial = true;
    invocation.handover = read_handover(STDIN_FILENO);
    invocation.is_machine_init = invocation.handover->is_machine_init;
  } else if (is_handed_over()) {
    const auto number = parse_number<unsigned>(environment_variable(handover_variable), INT_MAX);
    if (!number) throw Error(Errc::io, fmt::format("{} is no descriptor", handover_variable));
    ::unsetenv(handover_variable);  // NOLINT(*-mt-unsafe): no thread has started.
    invocation.handover = read_handover(Fd(static_cast<int>(*number)).get());
  }
}

}  // namespace bellhop::agent
