#include "runtime/params.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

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

  std::string whole = find_home();
  if (!whole.starts_with('/')) whole.insert(0, "/");
  std::string_view rest = path;
  if (rest != "~" && !whole.ends_with('/')) whole += '/';
  if (rest == "~" || rest.starts_with("~/")) rest.remove_prefix(rest == "~" ? 1 : 2);
  const Bytes joined = whole.append(rest);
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
