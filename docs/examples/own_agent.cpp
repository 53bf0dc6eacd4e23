// The whole agent, and two methods that keep track of a keyboard.
#include "own_methods.hpp"

#include <bellhop/agent_main.hpp>

#include <set>
#include <vector>

int main(int argc, char** argv) {
  std::set<std::uint16_t> held;
  bellhop::Registry registry;

  registry.add("x.hid", [&](const Hid& key) {
    if (key.page != 7) throw bellhop::Error("x.no_device", "there is only a keyboard");
    held.erase(key.usage);
    if (key.down.value_or(false)) held.insert(key.usage);
    return Keyboard{held.size()};
  });

  registry.add_stream("x.held", [&](bellhop::Stream& stream) -> boost::asio::awaitable<void> {
    const std::vector now(held.begin(), held.end());  // Other calls run while this one writes.
    for (const auto usage : now) co_await stream.write("keys", std::to_string(usage) + '\n');
  });

  return bellhop::agent_main(argc, argv, std::move(registry));
}
