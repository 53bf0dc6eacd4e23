#pragma once

#include <bellhop/methods/status.hpp>

#include <optional>
#include <string>

/// Checks the running binary against its build manifest. These functions read files, and so may
/// block.
namespace bellhop::agent::status {

/// The SHA-256 of the binary that runs, in hex, even if its file has since been replaced.
std::optional<std::string> hash_own_binary();

/// A file of SHA-256 checksums that the build wrote for the binary.
struct BuildManifest {
  std::string path;
  std::string text;
};

/// Finds the manifest of the binary at `exe_path`, if it has one. Throws if it cannot be read.
std::optional<BuildManifest> find_manifest(const std::string& exe_path);

/// Looks for `fingerprint` in the manifest that belongs to the binary at `exe_path`.
BuildIdentity check_manifest(const std::string& exe_path, std::string_view fingerprint);

}  // namespace bellhop::agent::status
