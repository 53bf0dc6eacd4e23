#pragma once

#include "fs/actor.hpp"
#include "methods/fs.hpp"

/// Changes to names and attributes. None follows a link at the end of its path.
namespace bellhop::agent::fs {

void make_directory(Actor& actor, const methods::MkdirParams& params);
void remove(Actor& actor, const methods::RemoveParams& params);
void rename(Actor& actor, const methods::RenameParams& params);
void make_link(Actor& actor, const methods::SymlinkParams& params);
void set_attributes(Actor& actor, const methods::SetParams& params);

}  // namespace bellhop::agent::fs
