#pragma once

#include "os/fd.hpp"

namespace bellhop::agent::update {

/// Throws unless `file` is a whole ELF program for the machine that this one is for. It can block.
///
/// A trial alone would not do: a program runs until it touches a page that was cut off, and the
/// kernel may hand a foreign one to an emulator.
void require_native_program(const Fd& file);

Fd open_running_program();

}  // namespace bellhop::agent::update
