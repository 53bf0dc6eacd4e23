#include "runtime/params.hpp"

#include "runtime/account.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <climits>

namespace bellhop::agent {

void reject_param(std::string_view field, std::string_view complaint) {
  throw Error(Errc::invalid_params, fmt::format("param `{}` {}", field, complaint))
      .with_field(std::string(field));
}

const std::string& without_nul(const std::string& text, std::string_view field) {
  if (text.find('\0') != std::string::npos) reject_param(field, "holds a NUL");
  return text;  // NOLINT(*-const-ref-from-parameter): the overload for a temporary is deleted.
}

const std::string& absolute_path(const Bytes& path, std::string_view field) {
  if (path.size() >= PATH_MAX) reject_param(field, fmt::format("is over {} bytes", PATH_MAX - 1));
  if (!path.str().starts_with('/')) {
    reject_param(field, fmt::format("must be an absolute path, not \"{}\"", path.str()));
  }
  return without_nul(path.str(), field);
}

std::string path_from_home(const Bytes& path, std::string_view field,
                           const std::function<std::string()>& find_home) {
  if (path.empty()) reject_param(field, "is empty");
  if (path.str().starts_with('/')) return absolute_path(path, field);

  const std::string_view given = path;
  const std::string_view first_name = given.substr(0, given.find('/'));
  std::optional<std::string> home;
  if (first_name.starts_with('~'))
    home = first_name == "~" ? find_home() : home_of(first_name.substr(1));

  std::string whole = home ? *home : find_home() + "/";
  whole += given.substr(home ? first_name.size() : 0);
  // The home of an account may be `/`, or lack its first slash.
  const Bytes joined = "/" + whole.substr(std::min(whole.find_first_not_of('/'), whole.size()));
  return absolute_path(joined, field);
}

void check_mode(std::optional<std::uint32_t> mode) {
  if (mode > 07777U) reject_param("mode", "holds more than permission bits");
}

void check_name(const std::optional<std::string>& name, std::size_t maximum,
                std::string_view field) {
  if (name && (name->empty() || name->size() > maximum || printable(*name) != *name)) {
    reject_param(field, fmt::format("must be 1 to {} bytes, with no control character", maximum));
  }
}

}  // namespace bellhop::agent
