#include "harness/frames.hpp"

#include <boost/json/serialize.hpp>

namespace bellhop::test {
namespace {

std::optional<std::string_view> take_frame(std::string_view& bytes) {
  if (bytes.size() < 4) return std::nullopt;
  const std::size_t size = frame_size(bytes.substr(0, 4));
  if (bytes.size() < 4 + size) return std::nullopt;
  return std::exchange(bytes, bytes.substr(4 + size)).substr(4, size);
}

}  // namespace

std::string frame(std::string_view bytes) {
  std::string framed;
  for (const unsigned shift : {24U, 16U, 8U, 0U})
    framed += static_cast<char>(bytes.size() >> shift);
  return framed.append(bytes);
}

std::size_t frame_size(std::string_view header) {
  std::size_t size = 0;
  for (const char byte : header) size = size << 8U | static_cast<unsigned char>(byte);
  return size;
}

std::string to_wire(json::value message) {
  json::object& fields = message.as_object();
  fields.emplace("v", 1);
  std::string body;
  if (json::value* bytes = fields.if_contains("body")) {
    body = frame(bytes->as_string());
    *bytes = true;
  }
  return frame(json::serialize(message)) + body;
}

std::optional<json::value> take_message(std::string& bytes) {
  std::string_view rest = bytes;
  const auto text = take_frame(rest);
  if (!text) return std::nullopt;
  json::object fields = json::parse(*text).as_object();
  if (fields["v"] != 1) throw std::logic_error("a message lacks its version");
  fields.erase("v");
  if (fields.contains("body")) {
    const auto body = take_frame(rest);
    if (!body) return std::nullopt;
    fields["body"] = *body;
  }
  bytes.erase(0, bytes.size() - rest.size());
  return json::value(std::move(fields));
}

json::value request(const json::value& id, std::string_view method, const json::value& more) {
  json::object fields = more.as_object();
  fields["type"] = "request";
  fields["method"] = method;
  if (!id.is_null()) fields["id"] = id;
  return fields;
}

json::value response(const json::value& id, const json::value& result) {
  return {{"type", "response"}, {"id", id}, {"ok", true}, {"result", result}};
}

json::value refusal(const json::value& id, std::string_view code, std::string_view message) {
  const json::value error = {{"code", code}, {"message", message}};
  return {{"type", "response"}, {"id", id}, {"ok", false}, {"error", error}};
}

json::value data(const json::value& id, std::string_view channel, std::string_view body) {
  return {{"type", "data"}, {"id", id}, {"channel", channel}, {"body", body}};
}

json::value hello_result(const json::array& methods, std::optional<std::string_view> nonce) {
  json::object hello;
  hello["methods"] = methods;
  hello["streams"] = json::array();
  hello["features"] = json::array();
  hello["authenticated"] = !nonce;
  if (nonce) hello["nonce"] = *nonce;
  return hello;
}

std::string code_of(const json::value& message) {
  const json::value* error = message.as_object().if_contains("error");
  return error != nullptr ? std::string(error->at("code").as_string()) : json::serialize(message);
}

}  // namespace bellhop::test
