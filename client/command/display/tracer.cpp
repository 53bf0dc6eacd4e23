#include "command/display/tracer.hpp"

#include "support/time.hpp"

#include <bellhop/bytes.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/static_resource.hpp>
#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <map>

namespace bellhop::command {
namespace {

/// The fields whose text is shown. Any other is hidden, so that one which is added later is too.
constexpr auto harmless_fields = std::to_array<std::string_view>(
    {"after",  "channel", "code",    "cwd",    "errno",   "features", "field",
     "from",   "job",     "message", "method", "methods", "name",     "next",
     "path",   "reason",  "root",    "signal", "stage",   "stages",   "streams",
     "target", "to",      "type",    "user",   "version", "hostname", "instance"});

/// The guest chooses what there is to parse, and JSON can swell fiftyfold.
constexpr std::size_t max_parsed_bytes = 16 << 20;
constexpr std::size_t max_elements_shown = 64;

json::value hidden(const json::value& value) {
  const std::size_t size = value.is_string() ? value.get_string().size() : serialize(value).size();
  return json::string(fmt::format("<{} bytes>", size));
}

json::value without_secrets(const json::value& value, bool is_harmless) {
  if (const json::object* object = value.if_object()) {
    json::object shown;
    for (const auto& field : *object) {
      const std::string_view name = field.key();
      const bool is_known = std::ranges::count(harmless_fields, name) > 0;
      // A variable may have any name, a harmless field's too.
      shown[name] =
          name == "env" ? hidden(field.value()) : without_secrets(field.value(), is_known);
    }
    return shown;
  }
  if (const json::array* array = value.if_array()) {
    json::array shown;
    for (const json::value& element : *array) {
      if (shown.size() == max_elements_shown) {
        shown.emplace_back(fmt::format("<{} more>", array->size() - shown.size()));
        break;
      }
      shown.push_back(without_secrets(element, is_harmless));
    }
    return shown;
  }
  return value.is_string() && !is_harmless ? hidden(value) : json::value(value, {});
}

bool starts_command(std::string_view method) {
  return method == "exec" || method == "exec.stream" || method == "exec.start";
}

class Tracer {
 public:
  void show(const TracedMessage& message) {
    const std::chrono::duration<double, std::milli> time = Clock::now() - started_;
    const std::string body =
        message.body_bytes ? fmt::format(" and a body of {} bytes", *message.body_bytes) : "";
    std::cerr << fmt::format("{:9.3f} ms {} {}{}{}", time.count(), message.is_sent ? '>' : '<',
                             printable(describe(message)), body, line_end_);
  }

 private:
  std::string describe(const TracedMessage& message) try {
    json::static_resource arena(arena_.get(), max_parsed_bytes);
    const json::value parsed = json::parse(message.text, &arena);
    json::object shown = without_secrets(parsed, false).as_object();
    const std::string method = method_of(parsed.get_object(), message.is_sent);
    // Of a user's own method, nothing says which fields are harmless, and a number may be a secret.
    const bool is_own = method.starts_with("x.");
    for (const char* payload : {"params", "result"}) {
      if (is_own && shown.contains(payload)) shown[payload] = hidden(parsed.at(payload));
    }
    // The error of a command that cannot start quotes it.
    json::value* error = shown.if_contains("error");
    if (error != nullptr && (is_own || starts_command(method))) error->as_object().erase("message");
    return serialize(shown);
  } catch (const std::exception&) {
    return fmt::format("<{} bytes that are no message, or too much to show>", message.text.size());
  }

  /// Of the call that a message belongs to. It is empty for one with no secrets but the usual.
  std::string method_of(const json::object& message, bool is_sent) {
    const json::value* id = message.if_contains("id");
    const std::string key = id != nullptr ? serialize(*id) : "";
    if (is_sent && message.at("type") == "request") {
      const std::string method(message.at("method").as_string());
      secret_calls_.erase(key);
      if (method.starts_with("x.") || starts_command(method)) secret_calls_[key] = method;
    }
    const auto found = secret_calls_.find(key);
    if (found == secret_calls_.end()) return {};
    return message.at("type") == "response" ? secret_calls_.extract(found).mapped() : found->second;
  }

  Time started_ = Clock::now();
  const char* line_end_ = ::isatty(STDERR_FILENO) == 1 ? "\r\n" : "\n";  // It may be in raw mode.
  std::map<std::string, std::string> secret_calls_;                      // By id.
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would touch every page.
  std::unique_ptr<unsigned char[]> arena_{new unsigned char[max_parsed_bytes]};
};

}  // namespace

Trace make_tracer() {
  return [tracer = std::make_shared<Tracer>()](const TracedMessage& message) {
    tracer->show(message);
  };
}

}  // namespace bellhop::command
