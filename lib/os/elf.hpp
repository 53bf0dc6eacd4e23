#pragma once

#include "os/fd.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace bellhop {

/// Throws unless `file` is a whole ELF program for the machine that this one is for. It can block.
/// `name` is only for errors.
///
/// To run it would not show that: a program runs until it touches a page that was cut off, and the
/// kernel may hand a foreign one to an emulator.
void require_native_program(const Fd& file, std::string_view name);

/// For an ELF file that this machine does not run, such as "another architecture: 64-bit Arm, not
/// 64-bit x86".
std::optional<std::string> foreign_architecture(const Fd& file);

/// The dynamic loader that a native ELF program names.
std::optional<std::string> loader_of(const Fd& file);

Fd open_running_program();

}  // namespace bellhop
