#pragma once

#include <bellhop/transfer.hpp>

namespace bellhop::command {

/// Says on standard error what a push or a pull left out. On standard output it gives the whole
/// report as JSON, or else only the changes of a dry run.
void show_transfer_report(const TransferReport& report, const TransferOptions& options,
                          bool as_json);

}  // namespace bellhop::command
