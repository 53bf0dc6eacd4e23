#include "fs/splice.hpp"

#include "os/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>

#include <algorithm>
#include <array>
#include <bit>

namespace bellhop::agent::fs {
namespace {

/// The most that Linux lets any user ask for, by default.
constexpr std::size_t max_pipe_bytes = 1 << 20;

struct Pipe {
  Fd read_end;
  MemoryReservation memory;
};

}  // namespace

/// A file system with a server may take a page back, and the event loop would then wait for that.
/// An overlay does not say what is beneath it.
bool is_fit_to_splice(const Fd& file) {
  return is_on(file.get(), {BTRFS_SUPER_MAGIC, EROFS_SUPER_MAGIC_V1, EXT4_SUPER_MAGIC, RAMFS_MAGIC,
                            SQUASHFS_MAGIC, TMPFS_MAGIC, XFS_SUPER_MAGIC});
}

PipedBytes splice_at(const Fd& file, std::uint64_t offset, std::size_t size, MemoryBudget& budget) {
  // The kernel rounds a pipe's size up to a power of two.
  const std::size_t room = std::bit_ceil(std::min({size, max_pipe_bytes, budget.limit() / 4}));
  MemoryReservation memory(&budget);
  std::array<int, 2> ends{};
  if (!memory.try_grow(room) || ::pipe2(ends.data(), O_CLOEXEC) < 0) return {};
  Fd read_end(ends[0]);
  const Fd write_end(ends[1]);
  if (::fcntl(write_end.get(), F_SETPIPE_SZ, static_cast<int>(room)) < 0) return {};

  auto position = static_cast<loff_t>(offset);
  const ssize_t count =
      ::splice(file.get(), &position, write_end.get(), nullptr, std::min(size, room), 0);
  if (count <= 0) return {};
  const auto pipe = std::make_shared<Pipe>(std::move(read_end), std::move(memory));
  return {pipe->read_end.get(), static_cast<std::size_t>(count), pipe};
}

}  // namespace bellhop::agent::fs
