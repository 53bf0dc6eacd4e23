#pragma once

#include <bellhop/codec.hpp>

#include <string>
#include <string_view>

namespace bellhop::wire {
class JsonWriter;
}

namespace bellhop::detail {

/// A call's params on their way to its connection.
struct Params {
  json::value value = {};
  std::string text = {};  ///< Unless it is empty, this is their JSON, and `value` is unused.
};

void write_text_field(wire::JsonWriter& writer, std::string_view name, std::string_view text);
void write_field(wire::JsonWriter& writer, std::string_view name, const json::value& value);

/// The object that `write_fields` fills, or no text if that cannot be sent.
std::string write_object(const void* object, void (*write_fields)(const void*, wire::JsonWriter&));

template <Struct T>
void write_fields(const void* object, wire::JsonWriter& writer) {
  detail::for_each_field(*static_cast<const T*>(object),
                         [&](std::string_view name, const auto& field) {
                           if constexpr (std::same_as<decltype(field), const std::string&>) {
                             write_text_field(writer, name, field);
                           } else {
                             write_field(writer, name, detail::encode(field, Encoding()));
                           }
                         });
}

template <class T>
Params encode_params(T&& params) {
  refuse_aggregate_temporary<T>();
  using Plain = std::remove_cvref_t<T>;
  // A tree that is built only to be written out would be a tenth of a small call. It is still the
  // way for params with a fault, which the call is to report when it starts.
  if constexpr (Struct<Plain>) {
    std::string text = write_object(&params, write_fields<Plain>);
    if (!text.empty()) return {.text = std::move(text)};
  }
  if constexpr (std::same_as<T, json::object> || std::same_as<T, json::value>) {
    // Moves it, unless it lives in an arena that the connection's thread must not touch.
    return {json::value(std::forward<T>(params), json::storage_ptr())};
  } else {
    return {bellhop::to_json(params)};
  }
}

}  // namespace bellhop::detail
