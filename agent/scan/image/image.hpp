#pragma once

#include "scan/audit/audit.hpp"

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

/// Opens and reads files of the scanned image by name. Links are followed as if the scan's root
/// were `/`. A missing file is not an error, and an unreadable one makes the stage partial.
namespace bellhop::agent::scan {

/// A file that is open with `O_PATH`, so opening a FIFO or a device has had no effect.
struct Located {
  Fd place;
  struct stat status;
};

enum class LastLink : std::uint8_t { followed, kept };

std::optional<Located> locate(Audit& audit, const std::string& path,
                              LastLink last = LastLink::followed);

/// For what every running machine has, so that its absence makes the stage partial too.
bool require(Audit& audit, const std::string& path);

/// Up to 1 MiB of whole lines.
std::optional<std::string> read_lines(Audit& audit, const std::string& path);

/// Those that match a shell pattern, sorted.
std::vector<std::string> names_in(Audit& audit, const std::string& directory,
                                  const std::string& pattern);

/// The paths that match a shell pattern, sorted, as from `glob`.
std::vector<std::string> expand(Audit& audit, std::string_view pattern);

/// The files that match any of `patterns`, each under the first of its names.
std::vector<std::pair<std::string, struct stat>> distinct_files(
    Audit& audit, const std::vector<std::string>& patterns);

/// Opens a name without waiting, and leaves its time of access alone where the agent may.
Fd open_quietly(int directory, const std::string& name, int flags, std::uint64_t resolve = 0);

}  // namespace bellhop::agent::scan
