#pragma once

#include <optional>
#include <string>
#include <string_view>

/// UTF-8 and base64.
namespace bellhop {

bool is_utf8(std::string_view bytes);

/// The last bytes, if they begin a character and are too few for it.
std::string_view unfinished_character(std::string_view bytes);

/// For bytes that were cut short. If they are text but for a character that the cut split, that is
/// dropped, so that they stay text.
void drop_split_character(std::string& bytes);

/// Makes text that JSON can carry: bytes that are not UTF-8 become `\xNN`, and anything past
/// `maximum` bytes becomes an ellipsis.
std::string excerpt(std::string_view bytes, std::size_t maximum = 64);

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace bellhop
