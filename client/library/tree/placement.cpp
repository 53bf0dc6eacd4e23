#include "library/tree/placement.hpp"

#include "os/directory.hpp"
#include "support/sha256.hpp"

#include <fmt/format.h>

namespace bellhop::tree {
namespace {

void check_path(const std::string& path, std::string_view which) {
  if (!path.empty() && path.find('\0') == std::string::npos) return;
  throw Error(Errc::invalid_params, fmt::format("the {} is empty, or holds a NUL", which));
}

void check_sha256(const std::string& sha256, const Placement& placement) {
  const bool is_single_file =
      placement.sources.size() == 1 && placement.sources.front().entry.type == FileType::file;
  if (is_single_file && Sha256::parse(sha256)) return;
  const char* complaint = is_single_file ? "a SHA-256 is 64 digits of hex"
                                         : "a SHA-256 is for a single file, and not a directory";
  throw Error(Errc::invalid_params, complaint).with_field("sha256");
}

/// The error for a path that `side` has found to be wrong.
Error path_error(TransferContext& context, const FileTree& side, int number,
                 const std::string& attempt) {
  const Error error = Error::from_errno(number, attempt);
  return &side == &context.guest() ? error.with_delivery(Delivery::answered) : error;
}

asio::awaitable<Placement::Source> find_source(TransferContext& context, const std::string& path) {
  FileTree::Found found = co_await context.source().look_up(path, true);
  if (!found.entry) throw path_error(context, context.source(), ENOENT, "open " + path);
  if (found.entry->type != FileType::file && found.entry->type != FileType::dir) {
    throw Error(Errc::unsupported,
                fmt::format("read {}: it is a FIFO, a socket or a device", path));
  }
  Placement::Source source{{path, std::move(found.path), split_path(path).name, ""},
                           std::move(*found.entry)};
  co_return source;
}

void place_inside(const TransferContext& context, const std::string& directory, Root& root) {
  // Only the guest knows the name of the home directory, and it must not choose a name on the host.
  if (context.is_pull() && root.name == "~" && split_path(root.source).parent.empty()) {
    throw Error(Errc::invalid_params,
                fmt::format("~ has no name to go by in {}; name a new directory for it, or copy "
                            "~/. to merge it into that one",
                            directory));
  }
  root.goes_where_named = false;
  root.merges = !is_plain_name(root.name);
  root.destination = join_path(directory, root.merges ? "." : root.name);
  if (root.merges && context.options().delete_extra && context.operands().sources.size() > 1) {
    throw Error(Errc::invalid_params,
                fmt::format("to merge {} and delete what it lacks would delete the other sources' "
                            "copies",
                            root.source));
  }
}

/// A dry run is to fail where the real one would.
asio::awaitable<void> require_parent(TransferContext& context, const std::string& path) {
  const std::string parent = join_path(split_path(path).parent, ".");
  const FileTree::Found found = co_await context.destination().look_up(parent, true);
  if (found.entry) co_return;
  throw path_error(context, context.destination(), ENOENT, "open the directory of " + path);
}

}  // namespace

asio::awaitable<Placement> place_sources(TransferContext& context) {
  const auto& [sources, given] = context.operands();
  const detail::TransferValues& options = context.options();
  if (sources.empty()) throw Error(Errc::invalid_params, "there is no source");
  for (const std::string& source : sources) check_path(source, "source");
  check_path(given, "destination");
  co_await context.guest().check_agent();
  context.note_progress();

  Placement placement;
  for (const std::string& path : sources) {
    placement.sources.push_back(co_await find_source(context, path));
    context.note_progress();
  }
  if (options.sha256) check_sha256(*options.sha256, placement);

  // A link on the host may be one that the guest left in an earlier pull, so it counts only with a
  // slash.
  const FileTree::Found found = co_await context.destination().look_up(given, !context.is_pull());
  const std::string& path = placement.destination = found.path;
  Placement::Source& first = placement.sources.front();
  const bool is_directory = found.entry && found.entry->type == FileType::dir;
  const bool must_be_directory = sources.size() > 1 || (options.parents && path.ends_with('/') &&
                                                        is_plain_name(first.root.name));

  if (is_directory || must_be_directory) {
    if (!is_directory && (found.entry || !options.parents)) {
      throw path_error(context, context.destination(), found.entry ? ENOTDIR : ENOENT,
                       "copy into " + path);
    }
    if (!is_directory) placement.directory_to_make = path;
    for (Placement::Source& source : placement.sources) place_inside(context, path, source.root);
    if (sources.size() == 1 && !first.root.merges) placement.destination = first.root.destination;
    co_return placement;
  }

  if (first.entry.type != FileType::dir && path.ends_with('/')) {
    throw Error::from_errno(ENOTDIR, "write " + path);
  }
  first.root.destination = path;
  if (options.parents && !found.entry) {
    const std::string parent = split_path(path).parent;
    if (!parent.empty()) placement.directory_to_make = parent;
  } else if (options.dry_run) {
    co_await require_parent(context, path);
  }
  co_return placement;
}

}  // namespace bellhop::tree
