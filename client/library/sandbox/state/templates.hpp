#pragma once

#include "library/sandbox/state/locked_directory.hpp"

#include <bellhop/sandbox_options.hpp>

/// The templates in a home. A template is a link from its name to a build, which never changes.
/// Each of these can block.
namespace bellhop::sandbox {

/// Throws `invalid_params` unless it is safe as a file's name and as a word of a command.
void check_template_name(std::string_view name);

/// The build that a template's name stood for. The lock keeps it from being removed.
struct OpenTemplate {
  LockedDirectory build;
  TemplateInfo info;
};

OpenTemplate open_template(const Path& home, const std::string& name);
std::vector<TemplateInfo> list_templates(const Path& home);

/// Syncs a finished build, and gives it the name in `info` in one step.
void publish_template(const Path& home, const LockedDirectory& build, const TemplateInfo& info);

void unpublish_template(const Path& home, const std::string& name);

/// Removes the builds that have no name and no user.
void remove_unused_builds(const Path& home);

}  // namespace bellhop::sandbox
