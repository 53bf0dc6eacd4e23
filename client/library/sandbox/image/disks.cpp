#include "library/sandbox/image/disks.hpp"

#include "library/sandbox/image/root_tree.hpp"
#include "os/file.hpp"

#include <fmt/format.h>

namespace bellhop::sandbox {
namespace {

constexpr std::uint64_t ext4_block_bytes = 4096;

/// Half of the usual, since packages of Python and Node have many small files.
constexpr std::uint64_t bytes_for_each_inode = 8192;

/// The room that a tree takes in an image.
struct TreeSize {
  std::uint64_t bytes = 0;
  std::uint64_t entries = 0;
};

TreeSize measure_tree(const Path& root, const std::stop_token& stop) {
  TreeSize size;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    if (stop.stop_requested()) throw Error(Errc::cancelled, "the build was cancelled");
    ++size.entries;
    // For its last block, its attributes, its inode and its name.
    size.bytes += 3 * ext4_block_bytes;
    if (!entry.is_symlink() && entry.is_regular_file()) size.bytes += entry.file_size();
  }
  return size;
}

/// Gives the start of a command that makes a file system in a new file.
Words prepare_mke2fs(std::uint64_t bytes, std::uint64_t inodes, const Path& output) {
  set_size(create_private(output), bytes, output.native());
  // With one backup of the superblock in place of dozens, an empty disk is quick to copy.
  return {"mke2fs",
          "-q",
          "-F",
          "-t",
          "ext4",
          "-b",
          std::to_string(ext4_block_bytes),
          "-I",
          "256",
          "-m",
          "0",
          "-N",
          std::to_string(inodes),
          "-O",
          "^has_journal,^resize_inode,sparse_super2",
          "-E",
          "num_backup_sb=1,root_owner=0:0",
          output};
}

/// The agent mounts on these while the image is still read-only. They are added to the image, since
/// the tree may be the user's own directory.
void add_missing_directories(const Path& root, const Path& image, const ToolRunner& tools) {
  std::string script;
  for (const char* name : {"dev", "proc", "run", "sys"}) {
    if (is_directory(symlink_status(root / name))) continue;
    if (is_there(root / name)) script += fmt::format("rm {}\n", name);
    script += fmt::format("mkdir {0}\nset_inode_field {0} mode 040755\n", name);
  }
  if (!is_there(root / "tmp")) script += "mkdir tmp\nset_inode_field tmp mode 041777\n";
  write_private(tools.directory / "script", script);
  tools.run({"debugfs", "-w", "-f", "script", image});
}

}  // namespace

void make_image(const Path& root, std::uint64_t spare_bytes, const Path& output,
                const ToolRunner& tools) {
  const TreeSize tree = measure_tree(root, tools.stop);
  const std::uint64_t bytes = (tree.bytes + spare_bytes) / 16 * 17;
  Words words = prepare_mke2fs(bytes, tree.entries + spare_bytes / bytes_for_each_inode, output);
  words.insert(words.end() - 1, {"-d", root});
  run_with_owners(tools, words);
  add_missing_directories(root, output, tools);
}

void erase_deleted_files(const Path& image, const ToolRunner& tools) {
  tools.run({"e2fsck", "-f", "-p", "-E", "discard", image});
}

void make_empty_disk(std::uint64_t bytes, const Path& output, const ToolRunner& tools) {
  tools.run(prepare_mke2fs(bytes, bytes / bytes_for_each_inode, output));
}

}  // namespace bellhop::sandbox
