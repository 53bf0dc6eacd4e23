#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <chrono>
#include <string>
#include <string_view>

namespace bellhop::command {

/// Writes to standard output as it is. Text from the guest must have been through `printable`.
void print(std::string_view bytes);

/// One line, with no control character left that a terminal would act on.
void print_json(const json::value& value);

/// As "1.5 GiB".
std::string size_text(double bytes);

/// As "2026-01-31T12:00:00Z".
std::string utc_text(std::chrono::sys_seconds time);

/// Writes "bellhop: `message`" to standard error, escaped.
void print_error(std::string_view message);

/// The same for a failure, with a line after it that says what to do next, unless that is empty.
void report(std::string_view message, std::string_view advice);

}  // namespace bellhop::command
