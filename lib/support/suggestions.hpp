#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bellhop {

/// Gives "; did you mean X?", to end a complaint about `word`, with those of `known` that it could
/// be a slip for. It is empty if there are none. Each name is shown after `prefix`.
std::string did_you_mean(std::string_view word, std::span<const std::string> known,
                         std::string_view prefix = {});

}  // namespace bellhop
