#include "os/posix.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <bellhop/address.hpp>
#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <limits>

namespace bellhop {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  [[noreturn]] void reject(std::string_view complaint, Errc code = Errc::invalid_params) const {
    throw Error(code, fmt::format("address \"{}\": {}", text_, complaint));
  }

  std::string path(std::string_view path) const {
    constexpr std::size_t longest = PATH_MAX - 1;
    if (path.starts_with("///")) path.remove_prefix(2);
    if (path.starts_with("//")) reject("a path takes one slash or three, as in unix:///run/a.sock");
    if (path.empty()) reject("the path is empty");
    if (path.find('\0') != std::string_view::npos) reject("the path holds a NUL");
    if (path.size() > longest) {
      reject(fmt::format("the path is {} bytes, and the limit is {}", path.size(), longest));
    }
    return std::string(path);
  }

  std::uint32_t number(std::string_view digits, std::string_view what) const {
    constexpr std::uint32_t any = std::numeric_limits<std::uint32_t>::max();  // To the kernel.
    const auto value = parse_number(digits, any - 1);
    if (!value) reject(fmt::format("the {} must be a number from 0 to {}", what, any - 1));
    return *value;
  }

 private:
  std::string_view text_;
};

}  // namespace

Address::Address(std::string_view text) {
  constexpr auto none = std::string_view::npos;
  const Parser parser(text);
  if (text.starts_with('/')) {
    path_ = parser.path(text.substr(std::min(text.find_first_not_of('/'), text.size()) - 1));
    return;
  }

  const std::size_t colon = text.find(':');
  const std::string scheme = lower_case(colon == none ? "" : text.substr(0, colon));
  const std::string_view rest = text.substr(colon + 1);
  const std::size_t last_colon = rest.rfind(':');

  if (scheme == "unix") {
    path_ = parser.path(rest);
  } else if (scheme == "vsock") {
    kind_ = Kind::vsock;
    if (last_colon != none) cid_ = parser.number(rest.substr(0, last_colon), "CID");
    port_ = parser.number(rest.substr(last_colon + 1), "port");
  } else if (scheme == "firecracker") {
    kind_ = Kind::firecracker;
    if (last_colon == none) parser.reject("it needs a port, as in firecracker:PATH:PORT");
    path_ = parser.path(rest.substr(0, last_colon));
    port_ = parser.number(rest.substr(last_colon + 1), "port");
  } else if (std::ranges::count(Address::refused_schemes, scheme) > 0) {
    parser.reject(
        "network transports are refused, since the protocol has no encryption and grants a shell; "
        "use a Unix socket or vsock",
        Errc::unsupported);
  } else {
    parser.reject(
        "expected an absolute path, unix:PATH, vsock:PORT, vsock:CID:PORT or "
        "firecracker:PATH:PORT");
  }
}

Address Address::standard() {
  const std::string_view runtime = environment_variable("XDG_RUNTIME_DIR");
  const bool usable = ::geteuid() != 0 && runtime.starts_with('/');
  return fmt::format("unix:{}/bellhop/agent.sock", usable ? runtime : "/run");
}

std::string Address::str() const {
  if (kind_ == Kind::unix_socket) return "unix:" + path_;
  if (kind_ == Kind::firecracker) return fmt::format("firecracker:{}:{}", path_, port_);
  return cid_ ? fmt::format("vsock:{}:{}", *cid_, port_) : fmt::format("vsock:{}", port_);
}

}  // namespace bellhop
