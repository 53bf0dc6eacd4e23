#include "methods/fs.hpp"

#include <bellhop/codec.hpp>

#include <algorithm>

namespace bellhop::methods {
namespace {

/// The fields of a `StatResult` that stand beside those of its entry.
struct BesideEntry {
  bool exists = false;
  std::optional<FileDetails> details;
  std::optional<Bytes> absolute_path;
};
BOOST_DESCRIBE_STRUCT(BesideEntry, (), (exists, details, absolute_path))

}  // namespace

void tag_invoke(json::value_from_tag /*tag*/, json::value& into, const StatResult& result) {
  into = result.entry ? to_json(*result.entry) : json::object();
  const BesideEntry beside{result.entry.has_value(), result.details, result.absolute_path};
  const json::value fields = to_json(beside);
  into.get_object().insert(fields.get_object().begin(), fields.get_object().end());
}

StatResult tag_invoke(json::value_to_tag<StatResult> /*tag*/, const json::value& from) {
  auto beside = from_result<BesideEntry>(from);
  StatResult result{std::nullopt, std::move(beside.details), std::move(beside.absolute_path)};
  if (beside.exists) result.entry = from_result<FileEntry>(from);
  return result;
}

void ListColumns::reserve(std::size_t count) {
  const auto reserve_in = [count](auto&... columns) { (columns.reserve(count), ...); };
  reserve_in(name, type, size, mode, uid, gid, mtime_ns);
}

void ListColumns::add(ListEntry entry) {
  if (entry.target || entry.details) {
    rare.push_back({static_cast<std::uint32_t>(name.size()), std::move(entry.target), {}});
    if (entry.details) rare.back().details = *entry.details;
  }
  name.push_back(std::move(entry.name));
  type.push_back(entry.type);
  size.push_back(entry.size);
  mode.push_back(entry.mode);
  uid.push_back(entry.uid);
  gid.push_back(entry.gid);
  mtime_ns.push_back(entry.mtime_ns);
}

std::vector<ListEntry> ListColumns::take_entries() {
  const std::size_t count = name.size();
  const auto is_outside = [&](const RareFields& fields) { return fields.index >= count; };
  const auto [shortest, longest] = std::minmax(
      {count, type.size(), size.size(), mode.size(), uid.size(), gid.size(), mtime_ns.size()});
  if (shortest != longest || count > max_list_page || std::ranges::any_of(rare, is_outside)) {
    throw Error(Errc::bad_reply, "the columns of a listing do not fit together")
        .with_delivery(Delivery::answered);
  }

  std::vector<ListEntry> entries;
  entries.reserve(count);
  for (std::size_t at = 0; at < count; ++at) {
    const FileEntry entry{size[at],     mode[at],    type[at] == FileType::dir,
                          type[at],     uid[at],     gid[at],
                          mtime_ns[at], std::nullopt};
    entries.push_back({{entry, std::move(name[at])}});
  }
  for (RareFields& fields : rare) {
    entries[fields.index].target = std::move(fields.target);
    if (fields.details)
      entries[fields.index].details = std::make_shared<FileDetails>(std::move(*fields.details));
  }
  return entries;
}

}  // namespace bellhop::methods
