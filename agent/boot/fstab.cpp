#include "boot/fstab.hpp"

#include "os/directory.hpp"
#include "runtime/mount_table.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <sys/mount.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace bellhop::agent::boot {
namespace {

struct FlagOption {
  std::string_view name;
  unsigned long set;
  unsigned long clear = 0;
};

constexpr unsigned long user_flags = MS_NOSUID | MS_NODEV | MS_NOEXEC;
constexpr unsigned long atime_flags = MS_NOATIME | MS_RELATIME | MS_STRICTATIME;

/// Those that set and clear nothing are for programs other than the kernel.
constexpr auto flag_options = std::to_array<FlagOption>({
    {"ro", MS_RDONLY},
    {"rw", 0, MS_RDONLY},
    {"nosuid", MS_NOSUID},
    {"suid", 0, MS_NOSUID},
    {"nodev", MS_NODEV},
    {"dev", 0, MS_NODEV},
    {"noexec", MS_NOEXEC},
    {"exec", 0, MS_NOEXEC},
    {"sync", MS_SYNCHRONOUS},
    {"async", 0, MS_SYNCHRONOUS},
    {"dirsync", MS_DIRSYNC},
    {"noatime", MS_NOATIME, atime_flags},
    {"atime", 0, MS_NOATIME},
    {"relatime", MS_RELATIME, atime_flags},
    {"norelatime", 0, MS_RELATIME},
    {"strictatime", MS_STRICTATIME, atime_flags},
    {"nodiratime", MS_NODIRATIME},
    {"diratime", 0, MS_NODIRATIME},
    {"lazytime", MS_LAZYTIME},
    {"nolazytime", 0, MS_LAZYTIME},
    {"nosymfollow", 256},  // MS_NOSYMFOLLOW, which older versions of glibc lack.
    {"iversion", MS_I_VERSION},
    {"noiversion", 0, MS_I_VERSION},
    {"bind", MS_BIND},
    {"rbind", MS_BIND | MS_REC},
    {"user", user_flags},
    {"users", user_flags},
    {"owner", MS_NOSUID | MS_NODEV},
    {"group", MS_NOSUID | MS_NODEV},
    {"defaults", 0},
    {"nouser", 0},
    {"_netdev", 0},
    {"loop", 0},
    {"sw", 0},
});

constexpr auto propagation_options = std::to_array<FlagOption>({
    {"private", MS_PRIVATE},
    {"rprivate", MS_PRIVATE | MS_REC},
    {"shared", MS_SHARED},
    {"rshared", MS_SHARED | MS_REC},
    {"slave", MS_SLAVE},
    {"rslave", MS_SLAVE | MS_REC},
    {"unbindable", MS_UNBINDABLE},
    {"runbindable", MS_UNBINDABLE | MS_REC},
});

std::string normal_directory(const std::string& path) {
  std::string normal = std::filesystem::path(path).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal;
}

MountRequest parse_fstab_line(std::vector<std::string_view> fields, std::size_t line) {
  const auto fail = [line](std::string_view complaint) {
    return Error(Errc::io, fmt::format("/etc/fstab, line {}: {}", line, complaint));
  };
  if (fields.size() < 3) throw fail("expected a device, a directory and a type");
  const bool has_stray_words = !std::all_of(
      fields.begin() + std::min<std::ptrdiff_t>(4, std::ssize(fields)), fields.end(),
      [](std::string_view field) { return parse_number<unsigned>(field).has_value(); });
  if (has_stray_words) {
    throw fail(
        R"(only numbers may follow the options; write a space in a name as \040, and none after a comma)");
  }
  fields.resize(4);
  MountRequest request{unescape_octal(fields[0]), normal_directory(unescape_octal(fields[1])),
                       std::string(fields[2]), parse_mount_options(unescape_octal(fields[3])),
                       line};
  if (request.type != "swap" && request.options.is_automatic && !request.target.starts_with('/')) {
    throw fail(fmt::format("the directory \"{}\" is not an absolute path", request.target));
  }
  return request;
}

/// Earlier lines that are below the new one move after it, and so do the lines that depend on
/// those. The new line does not move before them, since it may depend on the lines between.
void add_in_mount_order(std::vector<MountRequest>& requests, MountRequest added) {
  std::vector<MountRequest> kept;
  std::vector<MountRequest> moved;
  for (MountRequest& request : requests) {
    const auto is_needed = [&](const MountRequest& earlier) {
      return lies_within(request.source, earlier.target) ||
             lies_within(request.target, earlier.target);
    };
    const bool must_move =
        request.target.starts_with(added.target + '/') || std::ranges::any_of(moved, is_needed);
    (must_move ? moved : kept).push_back(std::move(request));
  }
  kept.push_back(std::move(added));
  std::ranges::move(moved, std::back_inserter(kept));
  requests = std::move(kept);
}

}  // namespace

MountOptions parse_mount_options(std::string_view text) {
  MountOptions options;
  while (!text.empty()) {
    const std::string_view word = cut(text, ',');
    if (const auto* known = std::ranges::find(flag_options, word, &FlagOption::name);
        known != flag_options.end()) {
      options.flags = (options.flags & ~known->clear) | known->set;
    } else if (const auto* kind = std::ranges::find(propagation_options, word, &FlagOption::name);
               kind != propagation_options.end()) {
      options.propagation = kind->set;
    } else if (word == "auto" || word == "noauto") {
      options.is_automatic = word == "auto";
    } else if (word == "nofail" || word == "nobootwait") {
      options.may_fail = true;
    } else if (!word.empty() && !lower_case(word).starts_with("x-") &&
               !word.starts_with("comment=")) {
      options.data.append(options.data.empty() ? "" : ",").append(word);
    }
  }
  return options;
}

std::vector<MountRequest> parse_fstab(std::string_view text) {
  std::vector<MountRequest> requests;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    std::vector<std::string_view> fields = words_of(line);
    fields.erase(
        std::ranges::find_if(fields, [](std::string_view field) { return field.starts_with('#'); }),
        fields.end());
    if (fields.empty()) continue;

    MountRequest request = parse_fstab_line(std::move(fields), number);
    if (!request.options.is_automatic || request.target == "/") continue;
    add_in_mount_order(requests, std::move(request));
  }
  return requests;
}

}  // namespace bellhop::agent::boot
