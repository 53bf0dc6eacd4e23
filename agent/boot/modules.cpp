#include "boot/modules.hpp"

#include "os/directory.hpp"
#include "os/posix.hpp"
#include "runtime/kernel_command_line.hpp"
#include "runtime/own_path.hpp"
#include "runtime/procfs.hpp"
#include "support/words.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <set>

namespace bellhop::agent::boot {
namespace {

constexpr std::size_t max_modules_dep_bytes = 16 << 20;

/// MODULE_INIT_COMPRESSED_FILE, which the headers have only from Linux 5.17 on.
constexpr int compressed_module_flag = 4;

struct NamedModules {
  std::string_view name;
  std::string_view modules;
};

/// By the device's number in the virtio specification.
constexpr auto virtio_drivers = std::to_array<NamedModules>({
    {"0x0003", "virtio_console"},
    {"0x0002", "virtio_blk"},
    {"0x0008", "virtio_scsi sd_mod"},
    {"0x001b", "virtio_pmem nd_pmem"},
    {"0x0001", "virtio_net"},
    {"0x0004", "virtio_rng"},
    {"0x0005", "virtio_balloon"},
});

constexpr NamedModules vsock_driver{"0x0013", "vmw_vsock_virtio_transport"};

/// Any other file system needs only the module of its own name. The kernel would ask modprobe for
/// the checksums and character sets, so `modules.dep` does not list them.
constexpr auto file_system_modules = std::to_array<NamedModules>({
    {"ext2", "crc32c_generic ext4"},
    {"ext3", "crc32c_generic ext4"},
    {"ext4", "crc32c_generic ext4"},
    {"xfs", "crc32c_generic xfs"},
    {"btrfs", "crc32c_generic btrfs"},
    {"erofs", "crc32c_generic erofs"},
    {"vfat", "nls_cp437 nls_ascii vfat"},
    {"iso9660", "isofs"},
    {"9p", "9pnet_virtio 9p"},
});

/// The kernel writes a module's name with underscores, and its file may have dashes.
std::string module_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  std::string name(cut(path, '.'));
  std::ranges::replace(name, '-', '_');
  return name;
}

bool is_loaded(const std::string& name) {
  return ::access(("/sys/module/" + name).c_str(), F_OK) == 0;
}

/// The words `NAME.PARAMETER=VALUE` of the kernel's command line, as modprobe passes them on.
std::string module_parameters(const std::string& name) {
  static const KernelCommandLine command_line;
  std::string parameters;
  for (std::string_view word : command_line.words()) {
    if (module_name(cut(word, '.')) == name && !word.empty())
      parameters += fmt::format("\"{}\" ", word);
  }
  return parameters;
}

void load_module_file(const std::string& path) {
  const std::string name = module_name(path);
  if (is_loaded(name)) return;
  const Fd file(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "open the module", path));
  const int flags = path.ends_with(".ko") ? 0 : compressed_module_flag;
  if (::syscall(SYS_finit_module, file.get(), module_parameters(name).c_str(), flags) == 0) return;
  if (errno != EEXIST) throw_errno("load the module", path);
}

/// Those that exist.
std::vector<std::string> module_directories() {
  utsname kernel{};
  ::uname(&kernel);
  std::vector<std::string> directories;
  for (const char* root : {"", initramfs_path}) {
    for (const char* library : {"/lib", "/usr/lib"}) {
      std::string directory = fmt::format("{}{}/modules/{}/", root, library, kernel.release);
      if (::access(directory.c_str(), F_OK) == 0) directories.push_back(std::move(directory));
    }
  }
  return directories;
}

std::set<std::string> virtio_device_kinds() {
  std::set<std::string> kinds;
  for (const std::string& device : list_proc_directory("/sys/bus/virtio/devices")) {
    kinds.insert(read_proc_file(fmt::format("/sys/bus/virtio/devices/{}/device", device)));
  }
  return kinds;
}

}  // namespace

std::vector<std::string> module_files(std::string_view modules_dep, std::string_view name) {
  const std::string wanted = module_name(name);
  while (!modules_dep.empty()) {
    // "FILE: NEEDED...", where the indirect dependencies are listed too, and the last loads first.
    std::string_view line = cut(modules_dep, '\n');
    const std::string_view own_file = cut(line, ':');
    if (module_name(own_file) != wanted) continue;
    const std::vector<std::string_view> needed = words_of(line);
    std::vector<std::string> files(needed.rbegin(), needed.rend());
    files.emplace_back(own_file);
    return files;
  }
  return {};
}

void load_module(std::string_view name) {
  if (is_loaded(module_name(name))) return;
  for (const std::string& directory : module_directories()) {
    const std::string index = directory + "modules.dep";
    const Fd file(::open(index.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) continue;
    const auto files =
        module_files(read_to_end(file.get(), max_modules_dep_bytes, index).value_or(""), name);
    for (const std::string& path : files)
      load_module_file(path.starts_with('/') ? path : directory + path);
    if (!files.empty()) return;
  }
}

void load_file_system_modules(std::string_view type) {
  if (contains(read_proc_file("/proc/filesystems") + '\n', fmt::format("\t{}\n", type))) return;
  const auto* known = std::ranges::find(file_system_modules, type, &NamedModules::name);
  for (const std::string_view name :
       words_of(known != file_system_modules.end() ? known->modules : type)) {
    load_module(name);
  }
}

void load_vsock_driver() {
  if (virtio_device_kinds().contains(std::string(vsock_driver.name)))
    load_module(vsock_driver.modules);
}

std::vector<std::string> load_drivers() {
  std::vector<std::string> failures;
  const std::vector<std::string> directories = module_directories();
  if (directories.empty()) return failures;
  const auto has_index = [](const std::string& directory) {
    return ::access((directory + "modules.dep").c_str(), F_OK) == 0;
  };
  if (std::ranges::none_of(directories, has_index)) {
    return {fmt::format("no module can be loaded, since {} has no modules.dep; run depmod",
                        directories.front())};
  }

  const auto attempt = [&](std::string_view names) {
    try {
      for (const std::string_view name : words_of(names)) load_module(name);
    } catch (const Error& error) {
      failures.push_back(error.message());
    }
  };
  attempt("virtio_mmio");
  if (!list_proc_directory("/sys/bus/pci/devices").empty()) attempt("virtio_pci");
  const std::set<std::string> kinds = virtio_device_kinds();
  for (const auto& [kind, names] : virtio_drivers) {
    if (kinds.contains(std::string(kind))) attempt(names);
  }
  return failures;
}

}  // namespace bellhop::agent::boot
