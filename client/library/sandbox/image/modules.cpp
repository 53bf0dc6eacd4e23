#include "library/sandbox/image/modules.hpp"

#include "library/sandbox/image/compression.hpp"
#include "support/encoding.hpp"
#include "support/words.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace bellhop::sandbox {
namespace {

constexpr std::size_t max_module_bytes = 256 << 20;

constexpr std::array boot_modules = {"virtio_mmio",    "vmw_vsock_virtio_transport",
                                     "virtio_blk",     "virtio_net",
                                     "crc32c_generic", "ext4",
                                     "overlay"};

/// The kernel writes a module's name with underscores, and its file may have dashes.
std::string with_underscores(std::string_view name) {
  std::string plain(name);
  std::ranges::replace(plain, '-', '_');
  return plain;
}

/// A value in the module's .modinfo section, which holds NAME=VALUE between NULs.
std::string_view module_field(std::string_view code, std::string_view name) {
  const std::string key = '\0' + std::string(name) + '=';
  const std::size_t start = code.find(key);
  if (start == std::string_view::npos) return {};
  code.remove_prefix(start + key.size());
  return cut(code, '\0');
}

class ModuleFinder {
 public:
  ModuleFinder(const Kernel& kernel, const ToolRunner& tools) : kernel_(kernel), tools_(tools) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(*kernel.modules)) {
      const std::string file = entry.path().filename();
      const std::size_t suffix = file.find(".ko");
      if (suffix != std::string::npos) files_[with_underscores(file.substr(0, suffix))] = entry;
    }
  }

  /// Adds a module after all that it needs, unless it is added already or has no file.
  void add(const std::string& name) {
    const auto file = files_.extract(name);
    if (file.empty()) return;
    Module module{
        name,
        decompressed(read_whole(file.mapped(), max_module_bytes), max_module_bytes, tools_),
        {}};
    check_release(module, file.mapped());

    for (std::string_view listed = module_field(module.code, "depends"); !listed.empty();) {
      const std::string needed = with_underscores(cut(listed, ','));
      add(needed);
      const auto added = std::ranges::find(found_, needed, &Module::name);
      if (added == found_.end()) continue;
      // Repeats do no harm, since the agent passes over a module that is loaded.
      module.needs.push_back(needed);
      module.needs.insert(module.needs.end(), added->needs.begin(), added->needs.end());
    }
    found_.push_back(std::move(module));
  }

  std::vector<Module> take() { return std::move(found_); }

 private:
  void check_release(const Module& module, const Path& file) const {
    std::string_view magic = module_field(module.code, "vermagic");
    const std::string_view release = cut_word(magic);
    if (release == kernel_.release) return;
    throw Error(Errc::invalid_params,
                fmt::format("{} is a module for Linux \"{}\", and the kernel is {}", file.native(),
                            excerpt(release), kernel_.release))
        .with_field("modules");
  }

  const Kernel& kernel_;
  const ToolRunner& tools_;
  std::map<std::string, Path> files_;
  std::vector<Module> found_;
};

}  // namespace

std::vector<Module> find_boot_modules(const Kernel& kernel, const ToolRunner& tools) {
  if (!kernel.modules) return {};
  ModuleFinder finder(kernel, tools);
  for (const char* name : boot_modules) finder.add(name);
  return finder.take();
}

}  // namespace bellhop::sandbox
