#include "machine/netlink.hpp"

#include "os/posix.hpp"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

namespace bellhop::agent::machine {
namespace {

/// The most that the kernel puts in one datagram.
constexpr std::size_t max_netlink_datagram = 32 << 10;

std::size_t netlink_aligned(std::size_t size) { return (size + 3) / 4 * 4; }

}  // namespace

NetlinkMessage NetlinkMessage::from_bytes(std::string_view bytes) {
  NetlinkMessage message;
  message.append(bytes);
  return message;
}

void NetlinkMessage::append(std::string_view part) {
  bytes_ += part;
  bytes_.resize(netlink_aligned(bytes_.size()));
}

NetlinkMessage& NetlinkMessage::add(std::uint16_t type, std::string_view value) {
  const rtattr header{static_cast<std::uint16_t>(sizeof(rtattr) + value.size()), type};
  append(bytes_of(header));
  append(value);
  return *this;
}

Netlink::Netlink()
    : socket_(checked(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE),
                      "open a netlink socket")) {}

void Netlink::request(std::uint16_t type, std::uint16_t flags, const NetlinkMessage& message,
                      std::string_view action) {
  exchange(type, flags | NLM_F_ACK, message, action);
}

std::vector<NetlinkMessage> Netlink::dump(std::uint16_t type, const NetlinkMessage& filter,
                                          std::string_view action) {
  return exchange(type, NLM_F_DUMP, filter, action);
}

std::vector<NetlinkMessage> Netlink::exchange(std::uint16_t type, std::uint16_t flags,
                                              const NetlinkMessage& message,
                                              std::string_view action) {
  nlmsghdr header{};
  header.nlmsg_len = static_cast<std::uint32_t>(sizeof header + message.bytes().size());
  header.nlmsg_type = type;
  header.nlmsg_flags = flags | NLM_F_REQUEST;
  const std::string request = NetlinkMessage(header).bytes() + message.bytes();
  checked(::send(socket_.get(), request.data(), request.size(), 0), action);

  std::vector<NetlinkMessage> entries;
  std::string buffer(max_netlink_datagram, '\0');
  for (;;) {
    // The kernel queues each part of its answer during the call before, so there is never a wait.
    const ssize_t size =
        checked(::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT), action);
    for (std::string_view rest(buffer.data(), static_cast<std::size_t>(size));
         rest.size() >= sizeof header;) {
      std::memcpy(&header, rest.data(), sizeof header);
      auto entry =
          NetlinkMessage::from_bytes(rest.substr(sizeof header, header.nlmsg_len - sizeof header));
      if (header.nlmsg_type == NLMSG_ERROR || header.nlmsg_type == NLMSG_DONE) {
        if (const int result = entry.header<int>(); result < 0)
          throw Error::from_errno(-result, action);
        return entries;
      }
      entries.push_back(std::move(entry));
      rest.remove_prefix(std::min(netlink_aligned(header.nlmsg_len), rest.size()));
    }
  }
}

}  // namespace bellhop::agent::machine
