#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The greeting by which Firecracker and Cloud Hypervisor join a Unix socket to a guest's port.
namespace bellhop::transport::firecracker {

inline constexpr std::size_t max_answer_bytes = 64;

std::string greeting(std::uint32_t port);

/// The length of the answer at the start of `received`, or nothing until its line is whole. What
/// follows it is the guest's. Throws `bad_reply` for anything but `OK`.
std::optional<std::size_t> measure_answer(std::string_view received);

}  // namespace bellhop::transport::firecracker
