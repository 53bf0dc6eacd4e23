#pragma once

#include <bellhop/detail/codec.hpp>
#include <bellhop/detail/temporaries.hpp>

/// The mapping between C++ and JSON.
///
///     bool, numbers, std::string           the same in JSON
///     Bytes, std::vector<std::byte>        a string, or {"base64": "..."} if it is not UTF-8
///     std::chrono::duration, sys_time      a count in the type's own unit
///     std::optional                        left out when empty
///     std::vector, std::map<std::string>   an array, an object
///     std::variant                         {"index": N, "value": ...}
///     json::value, json::object            as they are
///     an enum or struct (Boost.Describe)   a name, an object
///     any other type                       as its `tag_invoke` for Boost.JSON says
///
/// A struct can rename its members on the wire with
/// `static constexpr std::string_view wire_name(std::string_view member)`.

namespace bellhop {

/// Returns a `json::value`.
template <class T>
detail::MadeFrom<json::value, T> to_json(T&& value) {
  return detail::MadeFrom<json::value, T>(detail::encode_checked(value, detail::Encoding()));
}

/// The `error` object of a response.
json::value error_to_json(const Error& error);

/// Reads params. A missing, mistyped or unknown field throws `invalid_params` with its name.
template <class T>
T from_params(const json::value& params) {
  return detail::decode_checked<T>(params, detail::DecodeMode::params);
}

/// Reads a result. Unknown fields are ignored, and an unknown enumerator becomes `other` if the
/// enum has one. A missing or mistyped field throws `bad_reply`.
template <class T>
T from_result(const json::value& result) {
  return detail::decode_checked<T>(result, detail::DecodeMode::result);
}

namespace detail {

inline void add_params(json::object& /*object*/) {}

template <class Value, class... Rest>
void add_params(json::object& object, std::string_view name, const Value& value,
                const Rest&... rest) {
  if constexpr (Optional<Value>) {
    if (value) object[name] = bellhop::to_json(*value);
  } else {
    object[name] = bellhop::to_json(value);
  }
  detail::add_params(object, rest...);
}

}  // namespace detail

/// Makes a `json::object` from names and values: `params("path", "/src", "follow", false)`.
///
/// Use it in place of a braced list, which g++ 12 cannot compile beside `co_await`.
template <class... NamesAndValues>
detail::MadeFrom<json::object, NamesAndValues...> params(NamesAndValues&&... names_and_values) {
  static_assert(sizeof...(NamesAndValues) % 2 == 0, "each name needs a value");
  json::object object(sizeof...(NamesAndValues) / 2);
  detail::add_params(object, names_and_values...);
  return detail::MadeFrom<json::object, NamesAndValues...>(std::move(object));
}

}  // namespace bellhop
