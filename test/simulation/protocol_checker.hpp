#pragma once

#include "harness/frames.hpp"

#include <array>
#include <deque>
#include <map>

namespace bellhop::test::simulation {

// NOLINTNEXTLINE(*-use-enum-class): it is an index.
enum Side : std::uint8_t { client_side, server_side };

inline Side other(Side side) { return side == client_side ? server_side : client_side; }

/// Reads all that crosses one connection, with none of the product's code, and checks the order of
/// each call's messages and its credit. Credit counts only once its receiver has read it.
class ProtocolChecker {
 public:
  void on_written(Side by, std::string_view bytes);
  void on_read(Side by, std::size_t count);

  /// Whether every request has had its response.
  bool is_even() const { return calls_.empty(); }

 private:
  struct Call {
    std::array<std::uint64_t, 2> credit{};
    std::array<bool, 2> has_ended{};
    bool has_started = false;
  };

  struct Grant {
    std::uint64_t position;
    std::int64_t id;
    std::uint64_t bytes;
  };

  struct Direction {
    std::string unparsed;
    std::size_t body_left = 0;
    std::uint64_t written = 0;
    std::uint64_t read = 0;
    std::deque<Grant> grants;
  };

  bool take_next(Side by);
  void check(Side by, const json::object& message);

  std::array<Direction, 2> from_;
  std::map<std::int64_t, Call> calls_;
};

}  // namespace bellhop::test::simulation
