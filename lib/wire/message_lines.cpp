#include "support/encoding.hpp"
#include "support/json_writer.hpp"
#include "support/message_parser.hpp"

#include <bellhop/detail/message_lines.hpp>
#include <bellhop/limits.hpp>

#include <fmt/format.h>

namespace bellhop::detail {
namespace {

/// The most memory that one message may take once it is parsed.
constexpr std::size_t max_message_weight = 16 << 20;

}  // namespace

MessageLines::MessageLines(std::string_view channel, DecodeMode mode, Reserve reserve)
    : channel_(channel), mode_(mode), reserve_(std::move(reserve)) {}

std::optional<json::value> MessageLines::next() {
  if (!parsed_) parse_next_line();
  if (parsed_) reserve_up_to(parsed_bytes_);  // If this throws, the next read gets the message.
  return std::exchange(parsed_, std::nullopt);
}

void MessageLines::parse_next_line() {
  const std::optional<std::string_view> line = lines_.next();
  if ((line ? line->size() : lines_.size()) > limits::max_stream_message_bytes) {
    reject("has a message of over 1 MiB");
  }
  if (!line) return;

  ParsedJson parsed;
  if (!MessageParser(Layout::nested).try_parse_payload(*line, max_message_weight, parsed)) {
    reject(fmt::format("has the line \"{}\", which is not a JSON object", excerpt(*line)));
  }
  if (!parsed.payload) reject("has a message that would take over 16 MiB once parsed");
  parsed_bytes_ = lines_.size() + line->size() + parsed.weight;
  parsed_ = std::move(parsed.payload);
}

bool MessageLines::add(const std::optional<Chunk>& chunk) {
  if (!chunk && lines_.size() > 0) reject("ends inside a message");
  // A later server may add channels.
  if (chunk && chunk->channel == channel_) {
    lines_.add(chunk->bytes);
    reserve_up_to(lines_.size());
  }
  return chunk.has_value();
}

std::string MessageLines::format(const json::value& message) const {
  if (is_cut_short_) {
    throw Error(Errc::closed, "a write was cancelled, so this stream can send no more messages");
  }
  if (!message.is_object()) throw Error(Errc::invalid_params, "a message must be a JSON object");
  Buffer line;
  JsonWriter(line).value(message, 1);
  if (line.size() > limits::max_stream_message_bytes) {
    throw Error(Errc::too_large,
                fmt::format("the message is {} bytes, and the limit is 1 MiB", line.size()));
  }
  line.append("\n");
  return std::string(line.view());
}

void MessageLines::reserve_up_to(std::size_t bytes) {
  if (!reserve_ || bytes <= reserved_) return;
  reserve_(bytes - reserved_);
  reserved_ = bytes;
}

void MessageLines::reject(std::string_view complaint) const {
  const std::string message = fmt::format("the stream's channel \"{}\" {}", channel_, complaint);
  if (mode_ == DecodeMode::params) throw Error(Errc::invalid_params, message);
  throw Error(Errc::bad_reply, message).with_delivery(Delivery::answered);
}

}  // namespace bellhop::detail
