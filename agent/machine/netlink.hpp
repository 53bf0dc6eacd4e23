#pragma once

#include "os/fd.hpp"

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace bellhop::agent::machine {

/// The payload of an rtnetlink message: a struct such as `ifaddrmsg`, and then attributes.
class NetlinkMessage {
 public:
  template <class Header>
    requires std::is_trivially_copyable_v<Header>
  explicit NetlinkMessage(const Header& header) {
    append(bytes_of(header));
  }

  static NetlinkMessage from_bytes(std::string_view bytes);

  NetlinkMessage& add(std::uint16_t type, std::string_view value);
  NetlinkMessage& add(std::uint16_t type, std::uint32_t value) {
    return add(type, bytes_of(value));
  }

  template <class Header>
  Header header() const {
    Header header{};
    bytes_.copy(reinterpret_cast<char*>(&header), sizeof header);
    return header;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  NetlinkMessage() = default;

  template <class Value>
  static std::string_view bytes_of(const Value& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
  void append(std::string_view part);

  std::string bytes_;
};

/// A socket for changing the kernel's network settings. `action` names a request in its error.
class Netlink {
 public:
  Netlink();

  /// Returns once the kernel has made the change.
  void request(std::uint16_t type, std::uint16_t flags, const NetlinkMessage& message,
               std::string_view action);

  /// Lists the objects of a kind. An entry can be sent back as the request to delete its object.
  std::vector<NetlinkMessage> dump(std::uint16_t type, const NetlinkMessage& filter,
                                   std::string_view action);

 private:
  std::vector<NetlinkMessage> exchange(std::uint16_t type, std::uint16_t flags,
                                       const NetlinkMessage& message, std::string_view action);

  Fd socket_;
};

}  // namespace bellhop::agent::machine
