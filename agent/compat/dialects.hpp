#pragma once

#include "rpc/server/foreign/foreign_dialect.hpp"

namespace bellhop::agent::compat {

/// A `DialectChooser` for `op` and `t`.
std::unique_ptr<rpc::ForeignDialect> choose_dialect(std::string_view frame);

}  // namespace bellhop::agent::compat
