#pragma once

#include <bellhop/bytes.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/describe/members.hpp>
#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <boost/mp11/algorithm.hpp>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

// The kinds of type that the codec maps to JSON, and the compile-time check that a type is one.

namespace bellhop::detail {

template <template <class...> class Template, class T>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template, Template<Arguments...>> = true;

template <class T>
concept Struct = boost::describe::has_describe_members<T>::value;
template <class T>
concept Enum = boost::describe::has_describe_enumerators<T>::value;
template <class T>
concept Optional = is_instance<std::optional, T>;
template <class T>
concept Variant = is_instance<std::variant, T>;
template <class T>
concept ByteVector = std::same_as<T, std::vector<std::byte>>;
template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>> && !ByteVector<T>;
template <class T>
concept Map = std::same_as<T, std::map<std::string, typename T::mapped_type>>;
template <class T>
concept ChronoDuration = is_instance<std::chrono::duration, T>;
template <class T>
concept SystemTime = std::same_as<T, std::chrono::sys_time<typename T::duration>>;

template <class T>
concept HasValueFrom =
    requires(json::value& into, const T& from) { tag_invoke(json::value_from_tag(), into, from); };
template <class T>
concept HasValueTo = requires(const json::value& from) {
  tag_invoke(json::value_to_tag<T>(), from);
} || requires(const json::value& from) { tag_invoke(json::try_value_to_tag<T>(), from); };

template <class T>
concept JsonValue = std::derived_from<T, json::value> || std::derived_from<T, json::object>;

/// A type that can be a call's params or result.
template <class T>
concept Object =
    Struct<T> || Map<T> || JsonValue<T> || ((HasValueFrom<T> || HasValueTo<T>) && !Optional<T>);

/// Stands for `void` as params or a result.
struct NoFields {};
BOOST_DESCRIBE_STRUCT(NoFields, (), ())

template <class T>
using OrNoFields = std::conditional_t<std::is_void_v<T>, NoFields, T>;

template <class T>
using Members = boost::describe::describe_members<T, boost::describe::mod_public |
                                                         boost::describe::mod_inherited>;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || Enum<T> || ByteVector<T> || ChronoDuration<T> ||
                 SystemTime<T> || JsonValue<T> || std::same_as<T, Bytes> ||
                 std::same_as<T, std::string> || std::same_as<T, std::monostate>;

enum class Direction : bool { to_json, from_json };

template <class T>
struct MemberTypes {
  template <class Member>
  using Of = std::remove_cvref_t<decltype(std::declval<T>().*Member::pointer)>;
  using Type = boost::mp11::mp_transform<Of, Members<T>>;
};

/// The types that are directly inside `T`, as a pointer to an `mp_list`.
template <class T>
constexpr auto* parts_of() {
  using boost::mp11::mp_list;
  if constexpr (Optional<T> || List<T>) {
    return static_cast<mp_list<typename T::value_type>*>(nullptr);
  } else if constexpr (Map<T>) {
    return static_cast<mp_list<typename T::mapped_type>*>(nullptr);
  } else if constexpr (Variant<T>) {
    return static_cast<boost::mp11::mp_rename<T, mp_list>*>(nullptr);
  } else {
    return static_cast<boost::mp11::mp_rename<typename MemberTypes<T>::Type, mp_list>*>(nullptr);
  }
}

/// An `mp_list` of the types in `T`, at any depth, that have no JSON form. `Outer` holds the types
/// around `T`, so that the search ends for a struct that contains itself.
template <Direction direction, class T, class... Outer>
constexpr auto find_unsupported() {
  using namespace boost::mp11;
  if constexpr (Scalar<T> || (std::same_as<T, Outer> || ...)) {
    return mp_list<>();
  } else if constexpr (Optional<T> || List<T> || Map<T> || Variant<T> || Struct<T>) {
    return []<class... Parts>(mp_list<Parts...>*) {
      return mp_append<mp_list<>,
                       decltype(detail::find_unsupported<direction, Parts, T, Outer...>())...>();
    }(parts_of<T>());
  } else if constexpr (direction == Direction::from_json) {
    return mp_if_c<HasValueTo<T>, mp_list<>, mp_list<T>>();
  } else {
    return mp_if_c<HasValueFrom<T> || std::convertible_to<const T&, std::string_view> ||
                       std::constructible_from<json::value, const T&, json::storage_ptr>,
                   mp_list<>, mp_list<T>>();
  }
}

template <class Type>
struct NoJsonForm {
  static_assert(!std::same_as<Type, Type>,
                "this type has no JSON form: describe it with BOOST_DESCRIBE_STRUCT or "
                "BOOST_DESCRIBE_ENUM, or give it Boost.JSON's tag_invoke");
};

template <Direction direction, class T>
constexpr bool has_json_form() {
  using Unsupported = decltype(find_unsupported<direction, T>());
  return boost::mp11::mp_empty<Unsupported>::value;
}

/// Gives one compiler error that names the type at fault. Call it in place of the code that would
/// give hundreds more.
template <Direction direction, class T>
void report_no_json_form() {
  using Unsupported = decltype(find_unsupported<direction, T>());
  static_cast<void>(sizeof(NoJsonForm<boost::mp11::mp_front<Unsupported>>));
}

}  // namespace bellhop::detail
