#pragma once

#include "harness/fake_link.hpp"

namespace bellhop::fuzz {

/// Plays `script` as the other side of `link`, and gives all that the session wrote.
///
/// Mutation seldom gets a length right, so a script is lines, and a line is one frame unless it
/// starts with one of these:
///
///     !BYTES   raw bytes           *N   a frame of N bytes      +N   N ms pass
///     /N       reads of N bytes    <N   take N bytes of output, and from then on only when told
///     @WORDS   goes to `act`
std::string play(std::string_view script, test::FakeLink& link,
                 const std::function<void(std::string_view words)>& act);

}  // namespace bellhop::fuzz
