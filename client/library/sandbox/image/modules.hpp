#pragma once

#include "library/sandbox/image/kernel.hpp"

namespace bellhop::sandbox {

/// A loadable module of the kernel.
struct Module {
  std::string name;
  std::string code;  ///< Uncompressed, since not every kernel can load any other.
  Words needs;       ///< Directly or not, and the first to load comes last, as in modules.dep.
};

/// The modules that a sandbox needs to boot, and those that they need. One with no file is taken to
/// be built in. An unpacked package has no modules.dep, so this reads the modules themselves.
std::vector<Module> find_boot_modules(const Kernel& kernel, const ToolRunner& tools);

}  // namespace bellhop::sandbox
