#include "scan/rights/changeable.hpp"

#include "os/directory.hpp"
#include "os/file.hpp"
#include "scan/rights/access.hpp"

#include <fmt/format.h>

#include <set>

namespace bellhop::agent::scan {
namespace {

class Tracer {
 public:
  Tracer(Audit& audit, std::string_view role) : audit_(audit), role_(role) {}

  /// For a place that is there, and all that it holds.
  void trace_tree(const std::string& directory, const std::string& way, int depth = 0) {
    constexpr int max_depth = 3;  // As in rc.d/init.d/name, with one to spare.
    aim_at(join_path(directory, way), "change", Severity::high);
    const std::optional<std::string> end = follow(directory, way);
    if (!end || depth == max_depth || !listed_.insert(*end).second) return;
    for (const std::string& name : names_in(audit_, *end, "*")) trace_tree(*end, name, depth + 1);
  }

  /// Much of what is in /etc takes effect by being there. Elsewhere, it may lack its reader too.
  void trace_missing(const std::string& place) {
    aim_at(place, "make", split_path(place).parent == "/etc/" ? Severity::high : Severity::medium);
    follow("/", place);
  }

 private:
  void aim_at(std::string goal, std::string_view verb, Severity severity) {
    goal_ = std::move(goal);
    verb_ = verb;
    severity_ = severity;
  }

  /// Resolves `way` as the kernel would, and judges each step. `at` holds no link, and nor does the
  /// directory that this gives, if the way ends in one.
  std::optional<std::string> follow(std::string at, std::string way) {
    constexpr int max_links = 40;  // As in the kernel.
    for (int links = 0; !way.empty();) {
      if (way.starts_with('/')) at = "/";
      const std::string name = take_name(way);
      if (name == ".." && at != "/") at.resize(std::max<std::size_t>(at.rfind('/'), 1));
      if (!is_plain_name(name)) continue;

      const std::string path = join_path(at, name);
      const std::optional<Located> next = locate(audit_, path, LastLink::kept);
      check_directory(at, next);
      if (!next) return std::nullopt;
      if (S_ISDIR(next->status.st_mode)) {
        at = path;
      } else if (S_ISLNK(next->status.st_mode) && ++links <= max_links) {
        way = join_path(read_link(next->place).value_or(""), way);
      } else {
        if (S_ISREG(next->status.st_mode)) check(*next, path);
        return std::nullopt;
      }
    }
    check_directory(at, std::nullopt);
    return at;
  }

  static std::string take_name(std::string& way) {
    std::string name = way.substr(0, way.find('/'));
    way.erase(0, way.find_first_not_of('/', name.size()));
    return name;
  }

  /// The sticky bit guards only a `child` that is there and is root's.
  void check_directory(const std::string& path, const std::optional<Located>& child) {
    const std::optional<Located> directory = locate(audit_, path);
    if (!directory) return;
    const bool is_guarded = (directory->status.st_mode & S_ISVTX) != 0 &&
                            audit_.is_root(directory->status.st_uid) && child &&
                            audit_.is_root(child->status.st_uid);
    if (!is_guarded) check(*directory, path);
  }

  void check(const Located& file, const std::string& path) {
    if (reported_.contains(path)) return;
    const std::optional<std::string> who = who_else_may(audit_, Right::write, file, path);
    if (!who) return;
    reported_.insert(path);
    const std::string onward =
        path == goal_ ? "" : fmt::format(", and so {} {}", verb_, audit_.mention(goal_));
    audit_.add_finding(severity_, path,
                       fmt::format("{} can change this{}, {}.", *who, onward, role_));
  }

  Audit& audit_;
  std::string_view role_;
  std::string goal_;
  std::string_view verb_;
  Severity severity_ = Severity::high;
  std::set<std::string> listed_;
  std::set<std::string> reported_;
};

}  // namespace

void find_changeable(Audit& audit, std::span<const std::string_view> places,
                     std::string_view role) {
  // A directory is reported once, so the places that are there come first.
  Tracer tracer(audit, role);
  std::vector<std::string> missing;
  for (const std::string_view each : places) {
    std::string place(each);
    if (locate(audit, place, LastLink::kept)) {
      tracer.trace_tree("/", place.substr(1));
    } else {
      missing.push_back(std::move(place));
    }
  }
  for (const std::string& place : missing) tracer.trace_missing(place);
}

}  // namespace bellhop::agent::scan
