#include "exec/process/signals.hpp"

#include "runtime/params.hpp"
#include "support/encoding.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <strings.h>

#include <csignal>
#include <cstring>

namespace bellhop::agent::exec {
namespace {

bool means(const json::value& given, int signal) {
  if (!given.is_string()) return given == signal;
  const json::string& word = given.get_string();
  const auto spells = [&](std::string_view name) {
    return word.size() == name.size() && ::strncasecmp(word.c_str(), name.data(), name.size()) == 0;
  };
  const std::string name = signal_name(signal);
  return spells(name) || spells(name.substr(3)) || spells(std::to_string(signal));
}

}  // namespace

std::string signal_name(int signal) {
  if (const char* name = ::sigabbrev_np(signal)) return fmt::format("SIG{}", name);
  return fmt::format("SIGRTMIN{:+}", signal - SIGRTMIN);
}

int parse_signal(const json::value& signal) {
  for (int number = 1; number < NSIG; ++number) {
    if (means(signal, number)) return number;
  }
  reject_param("signal", fmt::format("must be a name such as SIGTERM, or from 1 to {}, not {}",
                                     NSIG - 1, excerpt(json::serialize(signal))));
}

}  // namespace bellhop::agent::exec
