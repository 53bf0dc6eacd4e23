#pragma once

#include "os/fd.hpp"

#include <optional>
#include <string>

namespace bellhop::command {

/// These throw if the stream is closed, or cannot be used that way. A command calls one before it
/// changes anything in the guest.
void require_standard_input();
void require_standard_output();

/// Whether a local operand is a stream and not a file to copy: `-`, a name of a descriptor such as
/// /dev/stdout or /dev/fd/63, a FIFO or a device.
bool is_input_stream(const std::string& operand);
bool is_output_stream(const std::string& operand);

/// These open such an operand, and give nothing for any other.
std::optional<Fd> open_input_stream(const std::string& operand);
std::optional<Fd> open_output_stream(const std::string& operand);

}  // namespace bellhop::command
