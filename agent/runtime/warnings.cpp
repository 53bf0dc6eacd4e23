#include "runtime/warnings.hpp"

#include <algorithm>

namespace bellhop::agent {

void Warnings::add(const std::string& message) {
  constexpr std::size_t max_messages = 32;
  constexpr std::size_t max_message_bytes = 512;

  const Bytes kept = message.substr(0, max_message_bytes);
  if (std::ranges::count(messages_, kept.str(), [](const Bytes& each) { return each.str(); }) > 0)
    return;
  const Log log(LogLevel::warning);
  log(LogLevel::warning, message);
  if (messages_.size() < max_messages) messages_.push_back(kept);
}

}  // namespace bellhop::agent
