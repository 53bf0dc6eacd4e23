#pragma once

#include "fs/resolved_path.hpp"
#include "methods/fs.hpp"
#include "os/atomic_file.hpp"
#include "os/file.hpp"
#include "os/overwrite.hpp"

namespace bellhop::agent::fs {

/// The file that a write is to create, replace or append to. Call only one of the operations that
/// change it, and only once.
class Destination {
 public:
  /// Throws unless the user may write there.
  Destination(const FileCallContext& context, const methods::UploadParams& params,
              ResolvedPath::Parents if_asked);

  /// Whether it is one of the kernel's own files, which cannot be replaced, only written.
  bool is_pseudo() const { return bellhop::is_pseudo(place_.directory()); }

  /// Makes a temporary file to collect the bytes: beside the destination, or if that cannot be
  /// replaced, in a temporary directory. It stays empty if there is no such directory.
  void begin(std::optional<AtomicFile>& new_file) const;

  /// Each replaces the file, or writes it in place if it cannot be replaced.
  void write(std::string_view bytes);
  void write(AtomicFile& new_file);

  void append(std::string_view bytes);
  void append(const AtomicFile& new_file);
  void write_to_kernel(std::string_view bytes) const;

  /// What the operation could not keep.
  const methods::Refusals& refusals() const { return refusals_; }

 private:
  void replace_with(AtomicFile& new_file);
  bool may_write_instead(const Error& error) const;
  void write_in_place(std::uint64_t size, const ByteSource& source);
  void append_or_undo(const ByteSource& source);
  void keep_attributes(const Fd& file, const struct stat& old) const;
  void require_right_to_set(const struct stat& old) const;
  Fd open_existing(int flags) const;
  std::optional<struct stat> old_file() const;
  void finish(const Fd& file, const std::optional<struct stat>& old);
  void keep_name(const Fd& file);

  const FileCallContext& context_;
  const methods::UploadParams& params_;
  std::string path_;
  ResolvedPath place_;
  methods::Refusals refusals_;
};

}  // namespace bellhop::agent::fs
