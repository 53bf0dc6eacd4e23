#include "support/message_parser.hpp"

#include "support/json_size.hpp"

#include <bellhop/error.hpp>
#include <bellhop/limits.hpp>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/value_stack.hpp>
#include <fmt/format.h>

namespace bellhop {
namespace {

using boost::system::error_code;

/// Past this, the parser's stacks are freed, so that one large message does not keep its memory for
/// good.
constexpr std::size_t max_to_keep = 4096;

class ParserEvents {
 public:
  static constexpr std::size_t max_array_size = limits::max_frame_bytes;
  static constexpr std::size_t max_object_size = limits::max_frame_bytes;
  static constexpr std::size_t max_key_size = limits::max_frame_bytes;
  static constexpr std::size_t max_string_size = limits::max_frame_bytes;

  ParserEvents(Layout layout, json::storage_ptr storage)
      : payload_depth_(layout == Layout::flat ? 0 : 1), storage_(std::move(storage)) {}

  /// Without `fields`, the text is an object that stands one deep, and is the payload.
  void begin(FieldSink* fields, ParsedJson& parsed, std::size_t max_weight) {
    fields_ = fields;
    depth_ = fields != nullptr ? 0 : 1;
    field_depth_ = fields != nullptr ? 1 : SIZE_MAX;
    parsed_ = &parsed;
    max_weight_ = max_weight;
  }

  bool on_object_begin(error_code& error) {
    using enum FieldSink::ObjectUse;
    auto use = depth_ == payload_depth_ ? payload : skip;
    if (is_field()) use = fields_->object();
    if (use == fields) ++field_depth_;
    if (use == payload) {
      in_payload_ = true;
      stack_.reset(storage_);
    }
    return descend(error);
  }

  bool on_object_end(std::size_t size, error_code& /*error*/) {
    const bool keep = builds();
    if (keep) stack_.push_object(size);
    if (depth_ > 1 && is_field()) {
      --field_depth_;
      fields_->object_end();
    }
    if (--depth_ == payload_depth_ && std::exchange(in_payload_, false)) {
      if (keep) parsed_->payload.emplace(stack_.release());
      stack_.reset();
    }
    return true;
  }

  bool on_array_begin(error_code& error) {
    if (is_field()) fields_->other_value();
    return in_message(error) && descend(error);
  }

  bool on_array_end(std::size_t size, error_code& /*error*/) {
    --depth_;
    if (builds()) stack_.push_array(size);
    return true;
  }

  bool on_key_part(json::string_view part, std::size_t /*size*/, error_code& /*error*/) {
    parts_.append(part.data(), part.size());
    return true;
  }

  bool on_key(json::string_view last, std::size_t /*size*/, error_code& /*error*/) {
    const std::string_view key = join(last);
    if (is_field()) fields_->key(key);
    if (builds(key.size())) stack_.push_key(key);
    parts_.clear();
    return true;
  }

  bool on_string_part(json::string_view part, std::size_t size, error_code& error) {
    return on_key_part(part, size, error);
  }

  bool on_string(json::string_view last, std::size_t /*size*/, error_code& error) {
    const std::string_view text = join(last);
    if (is_field()) fields_->string(text);
    if (builds(text.size())) stack_.push_string(text);
    parts_.clear();
    return in_message(error);
  }

  bool on_int64(std::int64_t value, json::string_view /*text*/, error_code& error) {
    if (is_field() && value >= 0) fields_->number(static_cast<std::uint64_t>(value));
    if (is_field() && value < 0) fields_->other_value();
    if (builds()) stack_.push_int64(value);
    return in_message(error);
  }

  bool on_uint64(std::uint64_t value, json::string_view /*text*/, error_code& error) {
    if (is_field()) fields_->number(value);
    if (builds()) stack_.push_uint64(value);
    return in_message(error);
  }

  bool on_double(double value, json::string_view /*text*/, error_code& error) {
    if (is_field()) fields_->other_value();
    if (builds()) stack_.push_double(value);
    return in_message(error);
  }

  bool on_bool(bool value, error_code& error) {
    if (is_field()) fields_->boolean(value);
    if (builds()) stack_.push_bool(value);
    return in_message(error);
  }

  bool on_null(error_code& error) {
    if (is_field()) fields_->null();
    if (builds()) stack_.push_null();
    return in_message(error);
  }

  static bool on_document_begin(error_code& /*error*/) { return true; }
  static bool on_document_end(error_code& /*error*/) { return true; }
  static bool on_number_part(json::string_view /*part*/, error_code& /*error*/) { return true; }
  static bool on_comment_part(json::string_view /*part*/, error_code& /*error*/) { return true; }
  static bool on_comment(json::string_view /*last*/, error_code& /*error*/) { return true; }

 private:
  /// Whether the next key or value is for the sink.
  bool is_field() const { return depth_ == field_depth_; }

  /// Weighs one more value, and says whether it belongs to a payload that is still being built.
  bool builds(std::size_t bytes = 0) {
    if (!in_payload_) return false;
    parsed_->weight += weight_of_value + bytes;
    return parsed_->weight <= max_weight_;
  }

  /// The parser cuts text at each escape.
  std::string_view join(json::string_view last) {
    if (parts_.empty()) return {last.data(), last.size()};
    return parts_.append(last.data(), last.size());
  }

  /// The parser has a limit of its own, but does not know how deep a text began.
  bool descend(error_code& error) {
    if (++depth_ <= limits::max_depth) return true;
    error = json::error::too_deep;
    return false;
  }

  bool in_message(error_code& error) const { return depth_ > 0 || not_an_object(error); }

  static bool not_an_object(error_code& error) {
    error = json::error::not_object;
    return false;
  }

  std::size_t payload_depth_;
  json::storage_ptr storage_;
  json::value_stack stack_;
  std::string parts_;
  FieldSink* fields_ = nullptr;
  ParsedJson* parsed_ = nullptr;
  std::size_t max_weight_ = 0;
  std::size_t depth_ = 0;
  std::size_t field_depth_ = 1;
  bool in_payload_ = false;
};

json::parse_options parse_options() {
  json::parse_options options;
  options.max_depth = limits::max_depth;
  return options;
}

}  // namespace

struct MessageParser::State : json::basic_parser<ParserEvents> {
  State(Layout layout, const json::storage_ptr& storage)
      : basic_parser(parse_options(), layout, storage) {}
};

MessageParser::MessageParser(Layout layout, json::storage_ptr storage)
    : layout_(layout), storage_(std::move(storage)) {}

MessageParser::~MessageParser() = default;

void MessageParser::parse(std::string_view frame, std::size_t max_weight, FieldSink& fields,
                          ParsedJson& parsed) {
  if (frame.empty()) throw Error(Errc::malformed, "a message cannot be empty");
  error_code error;
  const std::size_t used = run(frame, max_weight, &fields, parsed, error);
  if (!error) return;

  throw Error(
      Errc::malformed,
      fmt::format("a message must be one JSON object, nested at most {} deep: {} at byte {}",
                  limits::max_depth, error.message(), used));
}

bool MessageParser::try_parse_payload(std::string_view text, std::size_t max_weight,
                                      ParsedJson& parsed) {
  if (!text.starts_with('{')) return false;
  error_code error;
  run(text, max_weight, nullptr, parsed, error);
  return !error;
}

std::size_t MessageParser::run(std::string_view text, std::size_t max_weight, FieldSink* fields,
                               ParsedJson& parsed, error_code& error) {
  if (!state_) state_ = std::make_unique<State>(layout_, storage_);
  (*state_).reset();
  state_->handler().begin(fields, parsed, max_weight);
  const std::size_t used = state_->write_some(false, text.data(), text.size(), error);
  if (!error && used < text.size()) error = json::error::extra_data;
  if (error || std::max(text.size(), parsed.weight) > max_to_keep) state_ = nullptr;
  return used;
}

}  // namespace bellhop
