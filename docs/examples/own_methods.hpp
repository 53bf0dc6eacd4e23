// What own_agent.cpp and own_host.cpp both know.
#pragma once

#include <boost/describe/class.hpp>

#include <cstdint>
#include <optional>

/// A key, by its numbers in the USB HID tables. Without `down`, it is pressed and released.
struct Hid {
  std::uint16_t page = 0;
  std::uint16_t usage = 0;
  std::optional<bool> down;
};
BOOST_DESCRIBE_STRUCT(Hid, (), (page, usage, down))

struct Keyboard {
  std::size_t held = 0;
};
BOOST_DESCRIBE_STRUCT(Keyboard, (), (held))
