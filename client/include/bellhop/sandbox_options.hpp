#pragma once

#include <bellhop/bytes.hpp>
#include <bellhop/detail/options.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace bellhop {

/// The program that runs a sandbox's VM.
enum class Vmm : std::uint8_t {
  firecracker,
  emulated,  ///< QEMU without KVM. It is no security boundary, and boots in place of a restore.
};
BOOST_DESCRIBE_ENUM(Vmm, firecracker, emulated)

/// An image that is ready to make sandboxes from.
struct TemplateInfo {
  std::string name;
  Vmm vmm = Vmm::firecracker;
  std::optional<std::string> vmm_version = {};  ///< Of the Firecracker that took its snapshot.
  std::uint64_t memory_mib = 0;
  std::uint32_t cpus = 0;
  std::uint64_t disk_mib = 0;
  std::optional<std::string> user = {};  ///< Whom commands run as, if not as root.
  std::optional<Bytes> workdir = {};     ///< Where they start, if not in their home.
  std::chrono::sys_seconds built = {};
};
BOOST_DESCRIBE_STRUCT(TemplateInfo, (),
                      (name, vmm, vmm_version, memory_mib, cpus, disk_mib, user, workdir, built))

/// A sandbox as it was when it was looked up.
struct SandboxInfo {
  std::string id;  ///< Also its hostname.
  Bytes address;   ///< Of its agent.
  Bytes key;       ///< The file of the one private key that its agent admits.
  bool running = false;
  std::optional<std::string> stop_reason = {};
  TemplateInfo from;  ///< Its template, as that was at the time.
  bool jailed = false;
  std::optional<std::string> tap = {};
  std::chrono::sys_seconds created = {};
  std::optional<std::chrono::sys_seconds> expires = {};

  static constexpr std::string_view wire_name(std::string_view member) {
    return member == "from" ? "template" : member;
  }
};
BOOST_DESCRIBE_STRUCT(SandboxInfo, (),
                      (id, address, key, running, stop_reason, from, jailed, tap, created, expires))

namespace detail {

struct NetworkValues {
  std::string tap;
  std::vector<std::string> ip = {};
  std::vector<std::string> gateway = {};
  std::vector<std::string> dns = {};
};

struct SandboxValues {
  std::chrono::milliseconds ttl{0};
  std::optional<NetworkValues> network = {};
};

struct TemplateValues {
  Vmm vmm = Vmm::firecracker;
  std::vector<std::string> commands = {};
  std::optional<std::string> run_user = {};
  std::map<std::string, std::string> env = {};
  std::optional<std::string> user = {};
  std::optional<std::string> workdir = {};
  std::optional<std::string> kernel = {};
  std::optional<std::string> modules = {};
  std::optional<std::string> agent = {};
  std::uint64_t memory_bytes = 512 << 20;
  std::uint32_t cpus = 1;
  std::uint64_t disk_bytes = 1 << 30;
  std::optional<NetworkValues> network = {};
  std::function<void(std::string_view text)> progress = {};
  std::function<void(std::string_view text)> output = {};
};

}  // namespace detail

/// A network card for a sandbox, on a tap device that the host already has. The settings are those
/// of `Clone`. Without an `ip`, the card stays down.
class SandboxNetwork : public detail::Options<detail::NetworkValues> {
 public:
  explicit SandboxNetwork(std::string tap) { values_.tap = std::move(tap); }

  BELLHOP_SETTER(SandboxNetwork, ip(std::string address), values_.ip.push_back(std::move(address)))
  BELLHOP_SETTER(SandboxNetwork, gateway(std::string address),
                 values_.gateway.push_back(std::move(address)))
  BELLHOP_SETTER(SandboxNetwork, dns(std::string address),
                 values_.dns.push_back(std::move(address)))
};

/// The options of creating or forking a sandbox.
class SandboxOptions : public detail::Options<detail::SandboxValues> {
 public:
  SandboxOptions() = default;

  /// The sandbox removes itself this long after it is ready. Zero, the default, is never.
  BELLHOP_SETTER(SandboxOptions, ttl(std::chrono::milliseconds time),
                 detail::require(time.count() >= 0, "a ttl cannot be negative"), values_.ttl = time)

  /// By default, a sandbox has no network card.
  BELLHOP_SETTER(SandboxOptions, network(const SandboxNetwork& card),
                 values_.network = card.values())
};

/// The options of building a template.
class TemplateOptions : public detail::Options<detail::TemplateValues> {
 public:
  using OnText = std::function<void(std::string_view text)>;

  TemplateOptions() = default;

  BELLHOP_SETTER(TemplateOptions, vmm(Vmm vmm), values_.vmm = vmm)

  /// Adds a set-up command for `/bin/sh -c`. Its files are kept, and its processes are not.
  BELLHOP_SETTER(TemplateOptions, run(std::string script),
                 values_.commands.push_back(std::move(script)))

  /// Whom the set-up commands run as, in place of the default user.
  BELLHOP_SETTER(TemplateOptions, run_user(std::string name), values_.run_user = std::move(name))

  // These three hold for every command, in set-up and afterwards. They override an image's own.
  BELLHOP_SETTER(TemplateOptions, env(const std::string& name, std::string value),
                 values_.env[name] = std::move(value))
  BELLHOP_SETTER(TemplateOptions, user(std::string name), values_.user = std::move(name))
  BELLHOP_SETTER(TemplateOptions, workdir(std::string path), values_.workdir = std::move(path))

  /// A vmlinux or a bzImage. The default is the distribution's.
  BELLHOP_SETTER(TemplateOptions, kernel(std::string path), values_.kernel = std::move(path))

  /// The directory of the kernel's modules. The default is lib/modules/RELEASE, in the tree whose
  /// `boot` directory holds the kernel, or else in `/`.
  BELLHOP_SETTER(TemplateOptions, modules(std::string path), values_.modules = std::move(path))

  /// A static agent, such as one with methods of your own. The default is `bellhop-agent`.
  BELLHOP_SETTER(TemplateOptions, agent(std::string path), values_.agent = std::move(path))

  BELLHOP_SETTER(TemplateOptions, memory(std::uint64_t bytes), values_.memory_bytes = bytes)
  BELLHOP_SETTER(TemplateOptions, cpus(std::uint32_t count), values_.cpus = count)

  /// How much each sandbox may write. The set-up commands may write as much again.
  BELLHOP_SETTER(TemplateOptions, disk(std::uint64_t bytes), values_.disk_bytes = bytes)

  /// A card for the set-up commands. The template then also gets a snapshot that has a card.
  BELLHOP_SETTER(TemplateOptions, network(const SandboxNetwork& card),
                 values_.network = card.values())

  /// Called on the caller's executor with each step as it begins, and with each warning.
  BELLHOP_SETTER(TemplateOptions, progress(detail::Callback<OnText> callback),
                 values_.progress = callback.take())

  /// The same with each line that a set-up command writes. Both may hold the guest's text.
  BELLHOP_SETTER(TemplateOptions, output(detail::Callback<OnText> callback),
                 values_.output = callback.take())
};

}  // namespace bellhop
