#pragma once

#include "fs/listing_cache.hpp"
#include "fs/partial_uploads.hpp"
#include "fs/root.hpp"

#include <bellhop/registry.hpp>

namespace bellhop::agent::fs {

/// Adds the `fs` group, confined to `root`.
void add_methods(Registry& registry, const Root& root, ListingCache& listing_cache,
                 PartialUploads& uploads, MemoryBudget& optional_buffers);

}  // namespace bellhop::agent::fs
