#pragma once

#include <bellhop/detail/codec.hpp>
#include <bellhop/detail/temporaries.hpp>

/// The mapping between C++ and JSON. It covers `bool`, numbers, `std::string`, `Bytes`,
/// `std::optional`, `std::vector`, `std::map` with string keys, `json::value`, `json::object`, and
/// enums and structs that are described with Boost.Describe.
///
/// A member that may be absent is a `std::optional`, and is left out when empty. A struct whose
/// members cannot bear their wire names gives them through
/// `static constexpr std::string_view wire_name(std::string_view member)`.
namespace bellhop {

template <class T>
json::value to_json(T&& value) {
  detail::refuse_aggregate_temporary<T>();
  return detail::encode(value, detail::Encoding());
}

/// Reads params. A missing, mistyped or unknown field throws `invalid_params` with its name.
template <class T>
T from_params(const json::value& params) {
  T value{};
  detail::decode(params, detail::JsonPath{detail::DecodeMode::params}, value);
  return value;
}

/// Reads a result. Unknown fields are ignored, and an unknown enumerator becomes `other` if the
/// enum has one. A missing or mistyped field throws `bad_reply`.
template <class T>
T from_result(const json::value& result) {
  T value{};
  detail::decode(result, detail::JsonPath{detail::DecodeMode::result}, value);
  return value;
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

/// An object from names and values: `params("path", "/src", "follow", false)`.
///
/// It stands in for a braced list, which g++ 12 cannot compile beside `co_await`.
template <class... NamesAndValues>
json::object params(NamesAndValues&&... names_and_values) {
  static_assert(sizeof...(NamesAndValues) % 2 == 0, "each name needs a value");
  (detail::refuse_aggregate_temporary<NamesAndValues>(), ...);
  json::object object(sizeof...(NamesAndValues) / 2);
  detail::add_params(object, names_and_values...);
  return object;
}

}  // namespace bellhop
