#pragma once

#include "library/sandbox/host/files.hpp"
#include "library/sandbox/state/layout.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace bellhop::sandbox {

/// Stores the description of a build or a sandbox in its directory.
template <class Record>
void write_record(const Path& directory, const Record& record) {
  write_private(directory / layout::record, json::serialize(json::value(to_json(record))) + '\n');
}

/// Gives nothing if there is none, or if a crash of the host has damaged it.
template <class Record>
std::optional<Record> read_record(const Path& directory) {
  const std::optional<std::string> text = read_if_there(directory / layout::record);
  boost::system::error_code damage;
  const json::value value = json::parse(text.value_or(""), damage);
  if (damage) return std::nullopt;
  return from_result<Record>(value);
}

inline std::chrono::sys_seconds now_in_seconds() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

}  // namespace bellhop::sandbox
