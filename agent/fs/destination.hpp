#pragma once

#include "fs/place.hpp"
#include "methods/fs.hpp"
#include "os/draft.hpp"

namespace bellhop::agent::fs {

/// The file that a write lands on, and the ways to change it. Use one of them, once.
class Destination {
 public:
  /// How much of a draft is in memory while it is appended.
  static constexpr std::size_t copy_bytes = 256 << 10;

  /// Throws unless the user may write there.
  Destination(const Actor& actor, const methods::UploadParams& params, Place::Parents if_asked);

  /// Whether it is one of the kernel's own files, which cannot be replaced, only written.
  bool is_pseudo() const { return fs::is_pseudo(place_.directory()); }

  void begin(std::optional<Draft>& draft) const;

  void replace_with(Draft& draft);
  void append(std::string_view bytes);
  void append(const Draft& draft);
  void write_in_place(std::string_view bytes) const;

 private:
  /// Gives the bytes from an offset on, as many as it likes, and none at their end.
  using Source = std::function<std::string_view(std::uint64_t offset)>;

  void append_or_undo(const Source& source);
  void keep_access(const Fd& file, const struct stat& old) const;
  Fd open_existing(int flags) const;
  std::optional<struct stat> old_file() const;
  void finish(const Fd& file, const std::optional<struct stat>& old) const;
  void keep_name(const Fd& file);

  const Actor& actor_;
  const methods::UploadParams& params_;
  const std::string& path_;
  Place place_;
};

}  // namespace bellhop::agent::fs
