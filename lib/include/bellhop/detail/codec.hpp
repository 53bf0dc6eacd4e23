#pragma once

#include <bellhop/bytes.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enum_from_string.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <boost/describe/members.hpp>
#include <boost/json/value.hpp>
#include <boost/mp11/algorithm.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Boost.JSON's own mapping will not do: it names no field when it fails, and its versions disagree
// about missing optionals and unknown keys.
namespace bellhop::detail {

template <class T>
concept Struct = boost::describe::has_describe_members<T>::value;

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
concept Map = std::same_as<T, std::map<std::string, typename T::mapped_type>>;

/// What can stand as a call's params or result.
template <class T>
concept Object =
    Struct<T> || Map<T> || std::same_as<T, json::object> || std::same_as<T, json::value>;

template <class T>
using Members = boost::describe::describe_members<T, boost::describe::mod_public |
                                                         boost::describe::mod_inherited>;

template <class T>
constexpr std::string_view wire_name(std::string_view member) {
  if constexpr (requires { T::wire_name(member); }) {
    return T::wire_name(member);
  } else {
    return member;
  }
}

/// Calls `visit(name, member)` for each member that is to be sent.
template <Struct T, class Visit>
void for_each_field(const T& from, Visit visit) {
  boost::mp11::mp_for_each<Members<T>>([&](auto member) {
    const auto& field = from.*member.pointer;
    if constexpr (Optional<std::remove_cvref_t<decltype(field)>>) {
      if (field) visit(wire_name<T>(member.name), *field);
    } else {
      visit(wire_name<T>(member.name), field);
    }
  });
}

struct Encoding {
  json::storage_ptr storage;
  bool compact = false;  ///< Spell `Bytes` in base64 wherever that is shorter than escaping.
};

json::value encode_bytes(std::string_view bytes, const Encoding& how);

template <class T>
json::value encode(const T& from, const Encoding& how) {
  if constexpr (std::same_as<T, Bytes>) {
    return encode_bytes(from, how);
  } else if constexpr (std::convertible_to<const T&, std::string_view> &&
                       !std::is_null_pointer_v<T>) {
    return json::string(std::string_view(from), how.storage);
  } else if constexpr (std::is_enum_v<T>) {
    return json::string(boost::describe::enum_to_string(from, "other"), how.storage);
  } else if constexpr (Optional<T>) {
    return from ? detail::encode(*from, how) : json::value(how.storage);
  } else if constexpr (List<T>) {
    json::array array(how.storage);
    array.reserve(from.size());
    for (const auto& item : from)
      array.push_back(detail::encode<typename T::value_type>(item, how));
    return array;
  } else if constexpr (Map<T>) {
    json::object object(from.size(), how.storage);
    for (const auto& [key, item] : from) object.emplace(key, detail::encode(item, how));
    return object;
  } else if constexpr (Struct<T>) {
    json::object object(boost::mp11::mp_size<Members<T>>::value, how.storage);
    detail::for_each_field(from, [&](std::string_view name, const auto& field) {
      object.emplace(name, detail::encode(field, how));
    });
    return object;
  } else {
    return json::value(from, how.storage);
  }
}

/// Params are read strictly, since an agent must not ignore `user` and run as root. Results are
/// read tolerantly, since a later agent adds fields.
enum class DecodeMode : std::uint8_t { params, result };

/// Where a value stands, kept on the stack and spelled out only for an error.
struct JsonPath {
  DecodeMode mode;
  const JsonPath* parent = nullptr;
  std::string_view key = {};
  std::optional<std::size_t> index = {};

  JsonPath member(std::string_view name) const { return {mode, this, name}; }
  JsonPath element(std::size_t position) const { return {mode, this, {}, position}; }
  [[noreturn]] void reject(std::string_view complaint) const;
};

Bytes decode_bytes(const json::value& from, const JsonPath& path);
std::string_view decode_string(const json::value& from, const JsonPath& path);
std::int64_t decode_signed(const json::value& from, const JsonPath& path, std::int64_t maximum);
std::uint64_t decode_unsigned(const json::value& from, const JsonPath& path, std::uint64_t maximum);
const json::object& decode_object(const json::value& from, const JsonPath& path);

template <class T>
void decode(const json::value& from, const JsonPath& path, T& into);

template <Struct T>
void decode_struct(const json::object& from, const JsonPath& path, T& into) {
  // Unknown keys go first: a misspelt name explains a missing one.
  if (path.mode == DecodeMode::params) {
    for (const auto& entry : from) {
      bool known = false;
      boost::mp11::mp_for_each<Members<T>>([&](auto member) {
        known = known || wire_name<T>(member.name) == std::string_view(entry.key());
      });
      if (!known) path.member(entry.key()).reject("is unknown");
    }
  }
  boost::mp11::mp_for_each<Members<T>>([&](auto member) {
    const std::string_view name = wire_name<T>(member.name);
    auto& field = into.*member.pointer;
    if (const json::value* found = from.if_contains(name)) {
      detail::decode(*found, path.member(name), field);
    } else if constexpr (!Optional<std::remove_cvref_t<decltype(field)>>) {
      path.member(name).reject("is missing");
    }
  });
}

template <class T>
void decode_enum(const json::value& from, const JsonPath& path, T& into) {
  const std::string name(decode_string(from, path));
  if (name.find('\0') == std::string::npos && boost::describe::enum_from_string(name.c_str(), into))
    return;
  if (path.mode == DecodeMode::result && boost::describe::enum_from_string("other", into)) return;
  path.reject("is not one of the known names");
}

/// Copies whatever it takes, so `into` never points into the arena of `from`.
template <class T>
void decode(const json::value& from, const JsonPath& path, T& into) {
  if constexpr (std::same_as<T, json::value>) {
    into = from;
  } else if constexpr (std::same_as<T, json::object>) {
    into = decode_object(from, path);
  } else if constexpr (std::same_as<T, Bytes>) {
    into = decode_bytes(from, path);
  } else if constexpr (std::same_as<T, std::string>) {
    into = decode_string(from, path);
  } else if constexpr (std::same_as<T, bool>) {
    if (!from.is_bool()) path.reject("must be true or false");
    into = from.get_bool();
  } else if constexpr (std::signed_integral<T>) {
    into = static_cast<T>(decode_signed(from, path, std::numeric_limits<T>::max()));
  } else if constexpr (std::unsigned_integral<T>) {
    into = static_cast<T>(decode_unsigned(from, path, std::numeric_limits<T>::max()));
  } else if constexpr (std::floating_point<T>) {
    if (!from.is_number()) path.reject("must be a number");
    into = from.to_number<T>();
  } else if constexpr (std::is_enum_v<T>) {
    detail::decode_enum(from, path, into);
  } else if constexpr (Optional<T>) {
    if (from.is_null()) {
      into.reset();
      return;
    }
    detail::decode(from, path, into.emplace());
  } else if constexpr (List<T>) {
    if (!from.is_array()) path.reject("must be an array");
    into.clear();
    for (const json::value& element : from.get_array()) {
      typename T::value_type item{};
      detail::decode(element, path.element(into.size()), item);
      into.push_back(std::move(item));
    }
  } else if constexpr (Map<T>) {
    into.clear();
    for (const auto& entry : decode_object(from, path)) {
      detail::decode(entry.value(), path.member(entry.key()), into[std::string(entry.key())]);
    }
  } else {
    static_assert(Struct<T>, "this type has no JSON form: describe it with BOOST_DESCRIBE_STRUCT");
    detail::decode_struct(decode_object(from, path), path, into);
  }
}

}  // namespace bellhop::detail
