#pragma once

#include "support/fd.hpp"

namespace bellhop::agent::update {

/// Throws unless `file` is a whole ELF program for the machine that this one is for. It can block.
///
/// A trial alone would not do: a program runs until it touches a page that was cut off, and the
/// kernel may hand a foreign one to an emulator.
void require_native_program(const Fd& file);

/// Whether it is an agent that can be tried, as far as that shows without running it.
bool knows_of_trials(const Fd& program);

Fd open_running_program();

}  // namespace bellhop::agent::update
