#pragma once

#include "scan/image/image.hpp"

#include <functional>

/// Reads the users and groups of the image that is being scanned.
namespace bellhop::agent::scan {

/// A line of passwd, shadow or group.
struct Row {
  std::string_view name;
  std::string_view password;
  std::optional<std::uint32_t> id;  ///< A user's uid, or a group's gid.
  std::string_view fourth;          ///< A user's gid, or a group's members.
};

/// Leaves out what the image's C library does. glibc knows comments and lines for NIS, and musl
/// does not.
void for_each_row(Audit& audit, const char* table, const std::function<void(const Row&)>& visit);

/// As glibc reads it, which takes " 0", "+0" and "00" for root's too.
std::optional<std::uint32_t> read_id(std::string_view digits);

/// Whether a group's list names `user`.
bool is_member(std::string_view members, std::string_view user);

}  // namespace bellhop::agent::scan
