#pragma once

#include "library/tree/copy_rules.hpp"
#include "library/tree/host_tree.hpp"
#include "os/atomic_file.hpp"
#include "support/content_check.hpp"

namespace bellhop::tree {

/// One file of a pull, from its first byte until it is in place. Each step blocks, and may run on
/// any thread that has `host` to itself.
class IncomingFile {
 public:
  IncomingFile(HostTree& host, const CopyRules& rules, const Item& file,
               const std::optional<std::string>& sha256 = {});

  std::uint64_t size() const { return check_.bytes_seen(); }

  /// Adds a hole up to `offset`, and then the bytes. `on_step` is called throughout a long hole.
  void add(std::uint64_t offset, std::string_view bytes, const std::function<void()>& on_step = {});

  /// As `fs.hash`, of what has been added.
  std::string hash(Extent range, const std::string& key) const;

  /// Gives the file its metadata and its name, and tells what it could not keep.
  methods::Refusals finish();

 private:
  void replace();
  bool open_to_write_in_place(const Error& refusal);
  void write_in_place();
  void set_metadata(const Fd& file);

  /// Empty unless a regular file has the name.
  Fd open_old(int flags) const;

  const CopyRules& rules_;
  const Item& file_;
  HostTree::Location location_;
  ContentCheck check_;
  bool has_holes_ = false;
  std::optional<AtomicFile> new_file_;
  Fd in_place_;
  methods::Refusals refusals_;
};

}  // namespace bellhop::tree
