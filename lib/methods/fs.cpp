#include "methods/fs.hpp"

#include <bellhop/codec.hpp>

namespace bellhop::methods {
namespace {

struct Existence {
  bool exists = false;
};
BOOST_DESCRIBE_STRUCT(Existence, (), (exists))

}  // namespace

void tag_invoke(json::value_from_tag /*tag*/, json::value& into, const StatResult& result) {
  into = result.entry ? to_json(*result.entry) : json::object();
  into.get_object()["exists"] = result.entry.has_value();
}

StatResult tag_invoke(json::value_to_tag<StatResult> /*tag*/, const json::value& from) {
  if (!from_result<Existence>(from).exists) return {};
  return {from_result<FileEntry>(from)};
}

}  // namespace bellhop::methods
