#include "startup/handover.hpp"

#include "os/posix.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/parse.hpp>

namespace bellhop::agent {

Handover read_handover(int descriptor) {
  constexpr std::size_t max_handover = 64 << 20;
  const auto text = read_to_end(descriptor, max_handover, "the handover");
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

}  // namespace bellhop::agent
