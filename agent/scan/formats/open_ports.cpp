#include "scan/formats/open_ports.hpp"

#include "os/directory.hpp"
#include "runtime/procfs.hpp"
#include "scan/image/image.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <arpa/inet.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace bellhop::agent::scan {
namespace {

/// From "0100007F:0016", in which each 32 bits of the address are in this machine's byte order.
/// Gives nothing for loopback.
std::optional<std::string> outward_address(std::string_view hex) {
  const std::string_view digits = cut(hex, ':');
  const bool is_v6 = digits.size() == 32;
  std::array<std::uint32_t, 4> words{};
  for (std::size_t word = 0; word < std::min(digits.size() / 8, words.size()); ++word) {
    words[word] =
        parse_number<std::uint32_t>(digits.substr(8 * word, 8), UINT32_MAX, 16).value_or(0);
  }

  in6_addr v6{};
  std::memcpy(&v6, words.data(), sizeof v6);
  const bool holds_v4 = !is_v6 || IN6_IS_ADDR_V4MAPPED(&v6);
  const bool is_loopback =
      holds_v4 ? ntohl(words[is_v6 ? 3 : 0]) >> 24U == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&v6);
  if (is_loopback) return std::nullopt;

  std::array<char, INET6_ADDRSTRLEN> host{};
  ::inet_ntop(is_v6 ? AF_INET6 : AF_INET, words.data(), host.data(), host.size());
  const unsigned port = parse_number<unsigned>(hex, UINT16_MAX, 16).value_or(0);
  return is_v6 ? fmt::format("[{}]:{}", host.data(), port)
               : fmt::format("{}:{}", host.data(), port);
}

void add_ports(Audit& audit, std::string_view table, std::vector<OpenPort>& ports) {
  const std::string_view protocol = table.substr(0, 3);
  const std::string_view open_state = protocol == "tcp" ? "0A" : "07";
  const std::string text = read_lines(audit, join_path("/proc/net", table)).value_or("");
  for (const std::string_view line : lines_of(text)) {
    // slot local remote state queues timer retransmits uid timeout inode ...
    const std::vector<std::string_view> fields = words_of(line);
    if (fields.size() < 10 || fields[3] != open_state) continue;
    if (const auto address = outward_address(fields[1])) {
      ports.push_back({fmt::format("{}/{}", *address, protocol),
                       parse_number<std::uint64_t>(fields[9]).value_or(0)});
    }
  }
}

/// `ports` are sorted by inode.
void name_holder(Audit& audit, Fd descriptors, std::string_view pid, std::vector<OpenPort>& ports) {
  constexpr std::string_view prefix = "socket:[";
  DirectoryReader reader(std::move(descriptors), "a process");
  while (const auto name = reader.next()) {
    audit.count_input(0);
    std::array<char, 32> buffer{};
    const ssize_t size =
        ::readlinkat(reader.fd(), std::string(*name).c_str(), buffer.data(), buffer.size());
    std::string_view target(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    if (!target.starts_with(prefix)) continue;
    target.remove_prefix(prefix.size());
    const std::uint64_t inode = parse_number<std::uint64_t>(cut(target, ']')).value_or(0);
    const auto port = std::ranges::lower_bound(ports, inode, {}, &OpenPort::inode);
    if (port == ports.end() || port->inode != inode || !port->process.empty()) continue;
    port->process =
        fmt::format("{} (pid {})", read_proc_file(fmt::format("/proc/{}/comm", pid)), pid);
  }
}

void name_holders(Audit& audit, std::vector<OpenPort>& ports) {
  std::ranges::sort(ports, {}, &OpenPort::inode);
  bool saw_all = true;
  DirectoryReader processes(open_quietly(AT_FDCWD, "/proc", O_DIRECTORY), "/proc");
  while (const auto pid = processes.next()) {
    if (!parse_number<unsigned>(*pid)) continue;
    if (Fd descriptors = open_quietly(processes.fd(), join_path(*pid, "fd"), O_DIRECTORY)) {
      name_holder(audit, std::move(descriptors), *pid, ports);
    } else if (errno != ENOENT) {
      saw_all = false;
    }
  }
  for (const OpenPort& port : ports) {
    if (!saw_all && port.process.empty())
      audit.skip("may not see the process behind", port.address);
  }
}

}  // namespace

std::vector<OpenPort> open_ports(Audit& audit) {
  std::vector<OpenPort> ports;
  if (!require(audit, "/proc/self")) return ports;
  for (const char* table : {"tcp", "tcp6", "udp", "udp6"}) add_ports(audit, table, ports);
  if (!ports.empty()) name_holders(audit, ports);
  std::ranges::sort(ports);
  const auto repeats = std::ranges::unique(ports, {}, &OpenPort::address);
  ports.erase(repeats.begin(), repeats.end());
  return ports;
}

}  // namespace bellhop::agent::scan
