#include "simulation/protocol_checker.hpp"

namespace bellhop::test::simulation {

void ProtocolChecker::on_written(Side by, std::string_view bytes) {
  Direction& direction = from_[by];
  direction.unparsed += bytes;
  direction.written += bytes.size();
  while (take_next(by)) continue;
}

/// A message counts from its body's length on, since that is enough to refuse it.
bool ProtocolChecker::take_next(Side by) {
  Direction& direction = from_[by];
  std::string& bytes = direction.unparsed;
  const std::size_t skipped = std::min(direction.body_left, bytes.size());
  direction.body_left -= skipped;
  bytes.erase(0, skipped);
  if (bytes.size() < 4) return false;

  std::size_t end = 4 + frame_size(bytes.substr(0, 4));
  if (bytes.size() < end) return false;
  const json::object message = json::parse(bytes.substr(4, end - 4)).as_object();
  if (message.contains("body")) {
    if (bytes.size() < end + 4) return false;
    direction.body_left = frame_size(bytes.substr(end, 4));
    end += 4;
  }
  bytes.erase(0, end);
  check(by, message);
  return true;
}

void ProtocolChecker::on_read(Side by, std::size_t count) {
  Direction& direction = from_[other(by)];
  direction.read += count;
  for (auto& grants = direction.grants;
       !grants.empty() && grants.front().position <= direction.read; grants.pop_front()) {
    const auto call = calls_.find(grants.front().id);
    if (call != calls_.end()) call->second.credit[by] += grants.front().bytes;
  }
}

void ProtocolChecker::check(Side by, const json::object& message) {
  if (!message.contains("id")) return;
  const std::int64_t id = message.at("id").as_int64();
  const json::string& type = message.at("type").as_string();
  if (type == "request") CHECK(calls_.emplace(id, Call()).second);

  const auto found = calls_.find(id);
  if (found == calls_.end()) {
    CHECK_MESSAGE(by == client_side, "after the response: ", type);
    return;
  }
  Call& call = found->second;
  if (const json::value* grant = message.if_contains(type == "credit" ? "bytes" : "window")) {
    Direction& direction = from_[by];
    direction.grants.push_back(
        {direction.written - direction.unparsed.size(), id, grant->to_number<std::uint64_t>()});
  }
  if (type == "stream_start") CHECK_FALSE(std::exchange(call.has_started, true));
  if (type == "end") CHECK_FALSE(std::exchange(call.has_ended[by], true));
  if (type == "data") {
    const std::size_t size = from_[by].body_left;
    CHECK(call.has_started);
    CHECK_FALSE(call.has_ended[by]);
    CHECK(size <= call.credit[by]);
    call.credit[by] -= size;
  }
  if (type == "response") calls_.erase(found);
}

}  // namespace bellhop::test::simulation
