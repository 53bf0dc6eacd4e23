#pragma once

#include <bellhop/codec.hpp>
#include <bellhop/detail/buffer.hpp>
#include <bellhop/detail/completion.hpp>
#include <bellhop/detail/flat_json.hpp>
#include <bellhop/detail/write_fields.hpp>
#include <bellhop/reply.hpp>

#include <variant>

// Encodes the params of a call, and decodes its reply.

namespace bellhop::detail {

/// A call's params on their way to its connection.
using Params = std::variant<Buffer, json::value>;

/// A reply on its way to the caller. It is text if the result is flat, and has no body.
using RawReply = std::variant<Buffer, Reply>;

/// Gives false if JSON cannot carry a field.
bool try_write(FieldsRef fields, Buffer& text);

template <class T>
Params encode_params(T&& params) {
  refuse_aggregate_temporary<T>();
  using Plain = std::remove_cvref_t<T>;

  // If a struct cannot be written, it becomes a tree, and the call reports the fault as it starts.
  if constexpr (Struct<Plain> && has_json_form<Direction::to_json, Plain>()) {
    if (Buffer text; try_write(FieldsRef(params), text)) return text;
  }
  if constexpr (std::same_as<T, json::object> || std::same_as<T, json::value>) {
    // This moves it, unless it lives in an arena, which the connection's thread must not touch.
    return json::value(std::forward<T>(params), json::storage_ptr());
  } else {
    return encode_checked(params, Encoding());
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

  auto operator()(RawReply&& raw) const {
    const Buffer* text = std::get_if<Buffer>(&raw);
    if (text == nullptr) return (*this)(std::get<Reply>(std::move(raw)));
    if constexpr (std::is_void_v<Result>) {
      return Nothing();
    } else if constexpr (Struct<Result>) {
      return decode_flat<Result>(text->view(), DecodeMode::result);
    } else {
      return (*this)(Reply{flat_to_tree(text->view()), {}});
    }
  }
};

}  // namespace bellhop::detail
