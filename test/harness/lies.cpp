#include "harness/lies.hpp"

#include "methods/jobs.hpp"

#include <bellhop/agent.hpp>

#include <boost/json/serialize.hpp>

#include <map>
#include <thread>

namespace bellhop::test {
namespace {

constexpr const char* terminal_escapes = "\x1b]0;title\a\x1b[2J\xC2\x9B\r";

void put_in_strings(json::value& value, const json::value& text) {
  if (value.is_string()) value = text;
  if (json::array* array = value.if_array()) {
    for (json::value& element : *array) put_in_strings(element, text);
  }
  if (json::object* object = value.if_object()) {
    for (auto& field : *object) put_in_strings(field.value(), text);
  }
}

/// Passes for the result of most methods, with `text` in each of its strings.
json::object any_result(const json::value& text) {
  StatusReport status;
  status.methods = status.transports.enabled = {""};
  status.instance = status.build_fingerprint = status.client.key_fingerprint = "";
  status.listeners.emplace(1).front().warnings = {""};
  const FileEntry file{std::uint64_t{1} << 40U, 0644, false, FileType::file, 0, 0, 0, ""};
  const JobInfo job{.job = "", .cmd = "", .title = "", .detached = true, .running = true};

  json::value all = params("exists", true, "entries", std::vector{DirEntry{file, ""}}, "jobs",
                           std::vector{methods::encode_job(job)}, "job", "");
  for (const json::value& part : {to_json(status), to_json(file)}) {
    all.as_object().insert(part.as_object().begin(), part.as_object().end());
  }
  put_in_strings(all, text);
  all.at("type") = "file";
  return all.as_object();
}

json::value stream_start(const json::object& request, const json::object& result) {
  return params("type", "stream_start", "id", request.at("id"), "result", result);
}

/// The one that such a caller listens to.
std::string channel_for(const json::object& request) {
  if (request.at("method") == "fs.watch") return "events";
  return request.at("method") == "fs.download" ? "data" : "stdout";
}

void send_oversized_frame(ScriptedPeer& host, const json::object& /*request*/) {
  host.write("\xff\xff\xff\xff");
}

void answer_unknown_id(ScriptedPeer& host, const json::object& /*request*/) {
  host.send(response(99));
}

void answer_hello_again(ScriptedPeer& host, const json::object& /*request*/) {
  host.send(response(0));
}

void send_data_without_credit(ScriptedPeer& host, const json::object& request) {
  host.send(data(request.at("id"), "stdout", "x"));
}

void answer_with_wrong_types(ScriptedPeer& host, const json::object& request) {
  const json::object result = any_result(7);
  if (request.contains("window")) host.send(stream_start(request, result));
  host.send(response(request.at("id"), result));
}

void trickle(ScriptedPeer& host, const json::object& /*request*/) {
  for (host.write("\0\1\0\0"s);; host.write(" ")) std::this_thread::sleep_for(100ms);
}

void flood_with_events(ScriptedPeer& host, const json::object& request) {
  const std::string event = to_wire(params("type", "event", "id", request.at("id"), "method",
                                           "progress", "params", any_result("a")));
  for (;;) host.write(event);
}

void stream_single_bytes(ScriptedPeer& host, const json::object& request) {
  if (!request.contains("window")) {
    host.send(response(request.at("id"), any_result("a")));
    return;
  }
  host.send(stream_start(request, any_result("a")));
  json::value chunk = data(request.at("id"), channel_for(request), "x");
  for (std::int64_t offset = 0; offset < request.at("window").as_int64(); ++offset) {
    chunk.as_object()["offset"] = offset;
    host.send(chunk);
  }
}

void report_timeout(ScriptedPeer& host, const json::object& request) {
  host.send(refusal(request.at("id"), "timeout", "as the agent says"));
}

void report_stop(ScriptedPeer& host, const json::object& request) {
  host.send(refusal(request.at("id"), "stopped", "as the agent says"));
}

void refuse_with_escapes(ScriptedPeer& host, const json::object& request) {
  host.send(refusal(request.at("id"), terminal_escapes, terminal_escapes));
}

void answer_with_escapes(ScriptedPeer& host, const json::object& request) {
  const char* text = terminal_escapes;
  if (!request.contains("window")) {
    host.send(response(request.at("id"), any_result(text)));
    return;
  }
  const Finding finding{text, text, Severity::high, text, text, text};
  json::object line = to_json(finding).as_object();
  line.insert({{"record", "finding"}, {"kind", "created"}, {"path", text}});
  host.send(stream_start(request, {}));
  host.send(data(request.at("id"), channel_for(request), json::serialize(line) + "\n"));
  host.send(refusal(request.at("id"), "io", text));
}

json::value hello_of_an_agent() {
  const json::array streams = {"exec.stream", "exec.attach", "fs.download",
                               "fs.upload",   "fs.watch",    "scan_stream"};
  json::array methods = {
      "hello",      "ping",        "status",           "version",         "exec.start",
      "exec.list",  "exec.signal", "exec.remove",      "fs.stat",         "fs.list",
      "fs.read",    "fs.write",    "fs.mkdir",         "fs.remove",       "fs.rename",
      "fs.symlink", "fs.set",      "machine.restored", "machine.shutdown"};
  methods.insert(methods.end(), streams.begin(), streams.end());
  json::value hello = hello_result(methods);
  hello.at("streams") = streams;
  return hello;
}

}  // namespace

void tell_lie(ScriptedPeer& host, const std::string& name) {
  static const std::map<std::string, void (*)(ScriptedPeer&, const json::object&)> lies = {
      {"oversized frame", send_oversized_frame},
      {"unknown id", answer_unknown_id},
      {"id of hello", answer_hello_again},
      {"data without credit", send_data_without_credit},
      {"wrong types", answer_with_wrong_types},
      {"trickle", trickle},
      {"flood of events", flood_with_events},
      {"stream without end", stream_single_bytes},
      {"timeout", report_timeout},
      {"stopped", report_stop},
      {"escapes in an error", refuse_with_escapes},
      {"escapes in names", answer_with_escapes},
  };
  const auto lie = lies.at(name);
  try {
    const json::value hello = host.receive();
    if (hello.is_null()) return;
    host.send(response(hello.at("id"), hello_of_an_agent()));
    for (json::value message; !(message = host.receive()).is_null();) {
      if (message.at("type") == "request") lie(host, message.as_object());
    }
  } catch (const boost::system::system_error&) {  // NOLINT(*-empty-catch): the host has hung up.
  }
}

}  // namespace bellhop::test
