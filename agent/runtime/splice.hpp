#pragma once

#include "wire/piped.hpp"

#include <bellhop/call.hpp>

#include <cstdint>
#include <optional>

/// Sending a file or a command's output without copying it. A file's pages stay its own, so a
/// change to them shows for as long as they are on their way.
namespace bellhop::agent {

/// Less is cheaper to copy.
inline constexpr std::size_t worth_a_pipe = 64 << 10;

bool is_fit_to_splice(const Fd& file);

/// Moves up to `size` bytes into a pipe that `budget` pays for: from a file at `offset`, or else
/// from a pipe. It gives none at the end, and whenever something is lacking or fails. A plain read
/// then says which.
wire::Piped splice_from(int source, std::optional<std::uint64_t> offset, std::size_t size,
                        wire::Budget& budget);

/// A piece of a stream, whose bytes are in `piped` if that has any.
struct Piece : Chunk {
  wire::Piped piped = {};

  std::size_t size() const { return bytes.size() + piped.size; }
};

asio::awaitable<void> write_piece(Stream& stream, Piece piece);

}  // namespace bellhop::agent
