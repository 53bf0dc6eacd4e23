#pragma once

#include "harness/check.hpp"

#include <optional>
#include <string>
#include <string_view>

/// The wire as a test spells it, with none of the product's code. A message leaves out its
/// `"v": 1`, and holds its body's bytes in place of `"body": true`.
namespace bellhop::test {

std::string frame(std::string_view bytes);
std::size_t frame_size(std::string_view header);
std::string to_wire(json::value message);

/// Takes one message off the front of `bytes`, if all of it is there.
std::optional<json::value> take_message(std::string& bytes);

json::value request(const json::value& id, std::string_view method,
                    const json::value& more = json::object());
json::value response(const json::value& id, const json::value& result = json::object());
json::value refusal(const json::value& id, std::string_view code, std::string_view message = "no");
json::value data(const json::value& id, std::string_view channel, std::string_view body);

/// The result of `hello` from a server that has these methods, and needs no key unless it gives a
/// nonce.
json::value hello_result(const json::array& methods, std::optional<std::string_view> nonce = {});

/// The code of a response's error, or else the whole message.
std::string code_of(const json::value& message);

}  // namespace bellhop::test
