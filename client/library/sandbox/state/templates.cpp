#include "library/sandbox/state/templates.hpp"

#include "library/sandbox/state/home.hpp"
#include "library/sandbox/state/record.hpp"
#include "os/posix.hpp"
#include "support/encoding.hpp"
#include "support/suggestions.hpp"
#include "support/words.hpp"

#include <algorithm>

namespace bellhop::sandbox {
namespace {

constexpr std::size_t max_template_name_bytes = 64;

bool is_template_name(std::string_view name) {
  const auto is_letter_or_digit = [](char each) {
    return contains("abcdefghijklmnopqrstuvwxyz0123456789", lower_case({&each, 1}));
  };
  const auto is_allowed = [&](char each) {
    return is_letter_or_digit(each) || contains("._-", {&each, 1});
  };
  return !name.empty() && name.size() <= max_template_name_bytes && is_letter_or_digit(name[0]) &&
         std::ranges::all_of(name, is_allowed);
}

/// The directory of the build that has this name now.
std::optional<Path> build_named(const Path& home, const std::string& name) {
  std::error_code error;
  const Path target = std::filesystem::read_symlink(home / layout::templates / name, error);
  if (!error) return home / layout::builds / target.filename();
  if (error == std::errc::no_such_file_or_directory || error == std::errc::invalid_argument) {
    return std::nullopt;
  }
  throw Error::from_errno(error.value(), "open the template " + name);
}

Error no_such_template(const Path& home, const std::string& name) {
  const std::string suggestion = did_you_mean(name, names_in(home / layout::templates));
  return Error(Errc::not_found, fmt::format("there is no template \"{}\"{}", name, suggestion))
      .with_field("template");
}

bool has_a_name(const Path& home, const Path& build) {
  const auto info = read_record<TemplateInfo>(build);
  return info && build_named(home, info->name) == build;
}

}  // namespace

void check_template_name(std::string_view name) {
  if (is_template_name(name)) return;
  throw Error(Errc::invalid_params,
              fmt::format("\"{}\" cannot name a template; use up to {} letters, digits, dots, "
                          "dashes and underscores, and start with a letter or a digit",
                          excerpt(name), max_template_name_bytes))
      .with_field("template");
}

OpenTemplate open_template(const Path& home, const std::string& name) {
  check_template_name(name);
  check_home(home);
  // A rebuild may replace the build, and remove it, between reading the link and taking the lock.
  for (std::optional<Path> tried;;) {
    const std::optional<Path> path = build_named(home, name);
    if (!path) throw no_such_template(home, name);
    if (path == tried) {
      throw Error(Errc::io, fmt::format("the template {} is damaged; build it again", name))
          .with_field("template");
    }
    tried = path;
    std::optional<LockedDirectory> build = LockedDirectory::open(*path);
    if (!build || !build->try_lock_shared()) continue;
    if (auto info = read_record<TemplateInfo>(*path)) return {std::move(*build), std::move(*info)};
  }
}

std::vector<TemplateInfo> list_templates(const Path& home) {
  check_home(home);
  std::vector<TemplateInfo> found;
  for (const std::string& name : names_in(home / layout::templates)) {
    try {
      if (is_template_name(name)) found.push_back(open_template(home, name).info);
    } catch (const Error& error) {
      // One that was removed just now, or that is damaged, must not hide the others.
      if (error.field() != "template") throw;
    }
  }
  return found;
}

void publish_template(const Path& home, const LockedDirectory& build, const TemplateInfo& info) {
  write_record(build.path(), info);
  for (const std::string& name : names_in(build.path())) sync_to_disk(build.path() / name);
  sync_to_disk(build.path());
  sync_to_disk(home / layout::builds);

  const Path link = build.path() / "link";
  const Path target = Path("..") / layout::builds / build.name();
  checked(::symlink(target.c_str(), link.c_str()), "create", link.native());
  move_file(link, home / layout::templates / info.name);
  sync_to_disk(home / layout::templates);
}

void unpublish_template(const Path& home, const std::string& name) {
  check_template_name(name);
  check_home(home);
  if (!build_named(home, name)) throw no_such_template(home, name);
  remove_tree(home / layout::templates / name);
  sync_to_disk(home / layout::templates);  // Or a crash could leave a name with no build.
}

void remove_unused_builds(const Path& home) {
  for (const std::string& name : LockedDirectory::list(home / layout::builds)) {
    try {
      auto build = LockedDirectory::open(home / layout::builds / name);
      // In this order, the exclusive lock is never taken on a build that has a name: a builder
      // holds its shared lock until it has published, and a name never returns to a build.
      if (!build || build->is_in_use() || has_a_name(home, build->path())) continue;
      if (build->try_lock_exclusive()) build->remove();
    } catch (const Error&) {  // NOLINT(*-empty-catch): the caller came for something else.
    }
  }
}

}  // namespace bellhop::sandbox
