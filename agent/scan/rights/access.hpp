#pragma once

#include "scan/image/image.hpp"

namespace bellhop::agent::scan {

enum class Right : std::uint8_t { read = S_IROTH, write = S_IWOTH };

/// Who besides root has `right` to a file, as the subject of a sentence: "Every user". It goes by
/// the file's owner, mode and access list, and by the image's own groups.
std::optional<std::string> who_else_may(Audit& audit, Right right, const Located& file,
                                        std::string_view path);

}  // namespace bellhop::agent::scan
