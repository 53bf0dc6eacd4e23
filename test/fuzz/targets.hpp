#pragma once

#include <array>
#include <source_location>
#include <string_view>

/// Each target takes any bytes. A fault is a crash, or an exception that escapes it.
namespace bellhop::fuzz {

void feed_server(std::string_view input);
void feed_client(std::string_view input);
void feed_firecracker(std::string_view input);
void feed_address(std::string_view input);
void feed_keys(std::string_view input);
void feed_scan(std::string_view input);

struct Target {
  std::string_view name;  ///< Of its folder in `corpus`, too.
  void (*feed)(std::string_view input);
};

/// A connection's first message settles its envelope, so those three differ only in their corpus.
inline constexpr auto targets = std::to_array<Target>({
    {"native", feed_server},
    {"op", feed_server},
    {"t", feed_server},
    {"client", feed_client},
    {"firecracker", feed_firecracker},
    {"address", feed_address},
    {"keys", feed_keys},
    {"scan", feed_scan},
});

/// Throws, with its place in the source, unless it `holds`.
void expect(bool holds, std::source_location place = std::source_location::current());

}  // namespace bellhop::fuzz
