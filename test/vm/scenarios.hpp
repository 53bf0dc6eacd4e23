#pragma once

#include "vm/guest.hpp"

/// Checks that run both under emulation and on a real VMM.
namespace bellhop::test {

/// Makes an empty ext4 image.
void make_ext4(const std::string& image, const std::string& size, const Words& options = {});

/// Evaluates a call in one of the rig's Python modules, such as "promtool()" in "packages".
std::string ask_rig(const std::string& module, const std::string& call);

/// That an ext4 image needs no recovery and no repair.
void check_is_clean(const std::string& image);

void check_timeout_ignores_clock_jump(Guest& guest);

}  // namespace bellhop::test
