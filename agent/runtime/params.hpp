#pragma once

#include <bellhop/bytes.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// Checks on params that their types cannot express. Each throws `invalid_params`, naming `field`.
namespace bellhop::agent {

[[noreturn]] void reject_param(std::string_view field, std::string_view complaint);

/// The kernel would stop reading at a NUL, and act on something other than what was asked.
const std::string& without_nul(const std::string& text, std::string_view field);
void without_nul(std::string&& text, std::string_view field) = delete;

const std::string& absolute_path(const Bytes& path, std::string_view field);

/// The absolute form of a path. One that is relative, or is `~` or starts with `~/`, begins at the
/// directory that `find_home` gives. As in a shell, `~NAME` is that user's home, if there is such a
/// user.
std::string path_from_home(const Bytes& path, std::string_view field,
                           const std::function<std::string()>& find_home);

void check_mode(std::optional<std::uint32_t> mode);

/// For a name that people will see: 1 to `maximum` bytes, with no control character.
void check_name(const std::optional<std::string>& name, std::size_t maximum,
                std::string_view field);

}  // namespace bellhop::agent
