#include "boot/block_devices.hpp"

#include "boot/modules.hpp"
#include "boot/superblock.hpp"
#include "os/directory.hpp"
#include "os/posix.hpp"
#include "runtime/procfs.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <fmt/ranges.h>

#include <fcntl.h>
#include <linux/loop.h>
#include <sys/ioctl.h>

#include <array>
#include <thread>

namespace bellhop::agent::boot {
namespace {

/// A property by which a device is to be found.
struct DeviceTag {
  std::string name;  // In lower case.
  std::string value;
};

/// udev's links do not exist here, so their paths are read as the tags that they stand for.
std::optional<DeviceTag> parse_tag(std::string_view source) {
  constexpr std::string_view udev_prefix = "/dev/disk/by-";
  const bool is_udev_path = source.starts_with(udev_prefix);
  if (is_udev_path) source.remove_prefix(udev_prefix.size());

  const std::string name = lower_case(cut(source, is_udev_path ? '/' : '='));
  if (name != "label" && name != "uuid" && name != "partlabel" && name != "partuuid")
    return std::nullopt;
  if (source.size() >= 2 && source.front() == source.back() &&
      contains("\"'", source.substr(0, 1))) {
    source = source.substr(1, source.size() - 2);
  }
  return DeviceTag{name, name.ends_with("uuid") ? lower_case(source) : std::string(source)};
}

/// `directory` is the device's in sysfs.
std::string device_property(const std::string& directory, std::string_view name) {
  return uevent_value(read_proc_file(directory + "/uevent"), name);
}

std::string device_path(const std::string& directory) {
  return "/dev/" + device_property(directory, "DEVNAME");
}

Fd open_disk(const std::string& directory) {
  return Fd(::open(device_path(directory).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

std::string read_tag(const std::string& directory, std::string_view name) {
  if (name == "partlabel") return device_property(directory, "PARTNAME");
  if (name == "partuuid") {
    const auto number = parse_number<unsigned>(device_property(directory, "PARTN"));
    if (!number) return {};
    const auto sector =
        parse_number<unsigned>(read_proc_file(directory + "/../queue/logical_block_size"));
    return read_partition_uuid(open_disk(directory + "/.."), *number, sector.value_or(512));
  }
  const Superblock found = read_superblock(open_disk(directory)).value_or(Superblock());
  return name == "label" ? found.label : found.uuid;
}

std::vector<std::string> matching_devices(std::string_view source) {
  std::vector<std::string> paths;
  const std::optional<DeviceTag> tag = parse_tag(source);
  if (!tag) {
    if (::access(std::string(source).c_str(), F_OK) == 0) paths.emplace_back(source);
    return paths;
  }
  for (const std::string& name : list_proc_directory("/sys/class/block")) {
    const std::string directory = "/sys/class/block/" + name;
    if (read_proc_file(directory + "/size") == "0" || tag->value.empty()) continue;
    if (read_tag(directory, tag->name) == tag->value) paths.push_back(device_path(directory));
  }
  return paths;
}

}  // namespace

bool names_block_device(std::string_view source) {
  return source.starts_with("/dev/") || parse_tag(source);
}

std::string find_block_device(std::string_view source, Duration max_wait) {
  const Time limit = Clock::now() + max_wait;
  std::vector<std::string> paths = matching_devices(source);
  for (; paths.empty() && Clock::now() < limit; paths = matching_devices(source)) {
    std::this_thread::sleep_for(Duration(10));  // SCSI and NVMe find their disks in the background.
  }
  if (paths.size() == 1) return paths.front();
  if (paths.size() > 1) {
    throw Error(Errc::io,
                fmt::format("{} matches more than one device: {}", source, fmt::join(paths, " ")));
  }
  const std::vector<std::string> present = list_proc_directory("/sys/class/block");
  throw Error(Errc::not_found,
              present.empty() ? fmt::format("there is no device {}, nor any other disk", source)
                              : fmt::format("there is no device {}; the disks are {}", source,
                                            fmt::join(present, " ")));
}

LoopDevice::LoopDevice(const std::string& file, bool is_read_only) {
  load_module("loop");
  const int flags = (is_read_only ? O_RDONLY : O_RDWR) | O_CLOEXEC;
  const Fd backing(checked(::open(file.c_str(), flags), "open", file));
  const Fd control(
      checked(::open("/dev/loop-control", O_RDWR | O_CLOEXEC), "open /dev/loop-control"));
  path = fmt::format("/dev/loop{}",
                     checked(::ioctl(control.get(), LOOP_CTL_GET_FREE), "find a loop device"));
  descriptor = Fd(checked(::open(path.c_str(), flags), "open", path));

  loop_config config{};
  config.fd = static_cast<std::uint32_t>(backing.get());
  config.info.lo_flags = LO_FLAGS_AUTOCLEAR;
  checked(::ioctl(descriptor.get(), LOOP_CONFIGURE, &config), "set up", path);
}

}  // namespace bellhop::agent::boot
