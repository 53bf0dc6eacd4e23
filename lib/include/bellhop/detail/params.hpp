#pragma once

#include <bellhop/codec.hpp>
#include <bellhop/detail/completion.hpp>
#include <bellhop/reply.hpp>

#include <string>
#include <string_view>

// Encodes the params of a call, and decodes its reply.

namespace bellhop {
class JsonWriter;
}  // namespace bellhop

namespace bellhop::detail {

/// A call's params on their way to its connection, as a tree or as text.
struct Params {
  json::value value = {};
  std::string text = {};  ///< If this is not empty, `value` is unused.
};

void write_text_field(JsonWriter& writer, std::string_view name, std::string_view text);
void write_field(JsonWriter& writer, std::string_view name, const json::value& value);

/// The text of the object that `write_fields` fills. It is empty if JSON cannot carry a field.
std::string write_object(const void* object, void (*write_fields)(const void*, JsonWriter&));

template <Struct T>
void write_fields(const void* object, JsonWriter& writer) {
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

  // A struct is written straight to text, since a tree would cost a tenth of a small call. If that
  // fails, the tree is built after all, so that the call reports the fault when it starts.
  if constexpr (Struct<Plain> && has_json_form<Direction::to_json, Plain>()) {
    std::string text = write_object(&params, write_fields<Plain>);
    if (!text.empty()) return {.text = std::move(text)};
  }
  if constexpr (std::same_as<T, json::object> || std::same_as<T, json::value>) {
    // This moves it, unless it lives in an arena, which the connection's thread must not touch.
    return {json::value(std::forward<T>(params), json::storage_ptr())};
  } else {
    return {encode_checked(params, Encoding())};
  }
}

template <class T>
concept CallParams = Object<std::remove_cvref_t<T>>;

/// `Given` is the type of params that a descriptor declares as `Declared`.
template <class Given, class Declared>
concept ParamsFor = std::same_as<std::remove_cvref_t<Given>, OrNoFields<Declared>>;

/// Turns a reply into the `Result` that the caller asked for.
template <class Result>
struct ReplyAs {
  auto operator()(Reply&& reply) const {  // NOLINT(*-param-not-moved): a struct is decoded.
    if constexpr (std::is_void_v<Result>) {
      return Nothing();
    } else if constexpr (std::same_as<Result, Reply>) {
      return std::move(reply);
    } else if constexpr (std::same_as<Result, json::value>) {
      return std::move(reply.result);
    } else {
      return from_result<Result>(reply.result);
    }
  }
};

}  // namespace bellhop::detail
