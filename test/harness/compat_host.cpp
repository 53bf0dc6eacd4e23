#include "harness/compat_host.hpp"

#include <boost/json/serialize.hpp>

namespace bellhop::test {

void CompatHost::send(const json::value& message, std::string_view payload) {
  peer_.write(frame(json::serialize(message)).append(payload));
}

json::value CompatHost::receive() {
  const std::string header = take(4);
  return header.empty() ? json::value() : json::parse(take(frame_size(header)));
}

std::string CompatHost::take(std::size_t bytes) {
  while (received_.size() < bytes) {
    const std::string more = peer_.read();
    if (more.empty()) break;
    received_ += more;
  }
  std::string taken = received_.substr(0, bytes);
  received_.erase(0, bytes);
  return taken;
}

json::value op(std::string_view method, json::object fields) {
  fields["op"] = method;
  return fields;
}

json::value t(std::string_view kind, json::object fields) {
  fields.emplace("v", 1);
  fields["t"] = kind;
  return fields;
}

}  // namespace bellhop::test
