#pragma once

#include <bellhop/detail/codec.hpp>

#include <bitset>
#include <cstdint>
#include <string_view>

// Reads a flat JSON object straight into a struct, with no tree between. Most small params and
// results are flat: they have no spaces, and each value is an integer, `true`, `false`, `null`, or
// a string of ASCII with no escapes. All other JSON goes to Boost's parser.

namespace bellhop::detail {

/// One field of a flat object. It points into the object's text.
struct FlatField {
  std::string_view name;
  json::kind kind = json::kind::null;
  std::string_view text;    ///< Of a string.
  std::int64_t number = 0;  ///< Of an integer or a boolean.

  json::value value() const;
};

/// Gives the fields of a flat object in turn. It takes any text, and stops where that is not flat.
class FlatReader {
 public:
  explicit FlatReader(std::string_view text) : rest_(text) {}

  /// Gives false if there is no next field.
  bool next(FlatField& field) { return rest_.starts_with(separator_) && match_field(field); }

  /// After the last field: whether the whole text was a flat object.
  bool is_flat() const { return separator_ == '{' ? rest_ == "{}" : rest_ == "}"; }

 private:
  bool match_field(FlatField& field);

  std::string_view rest_;
  char separator_ = '{';  // What comes before the next field.
};

/// `text` must be a flat object, here and below.
json::value flat_to_tree(std::string_view text);

template <class T>
concept Text = std::same_as<T, std::string> || std::same_as<T, Bytes>;

template <class T>
void decode_flat_field(const FlatField& field, const JsonPath& path, T& into) {
  if constexpr (Text<T> || requires { requires Optional<T> && Text<typename T::value_type>; }) {
    if (field.kind == json::kind::string) {
      into = std::string(field.text);
      return;
    }
  }
  detail::decode(field.value(), path, into);
}

/// Gives false for a field that is unknown or missing, and throws for a wrong value.
template <Struct T>
bool try_decode_flat(std::string_view text, DecodeMode mode, T& into) {
  using namespace boost::mp11;
  constexpr std::size_t count = mp_size<Members<T>>::value;
  std::bitset<count> is_missing;
  mp_for_each<mp_iota_c<count>>([&](auto index) {
    is_missing[index] = !Optional<mp_at_c<typename MemberTypes<T>::Type, index>>;
  });

  FlatField field;
  for (FlatReader reader(text); reader.next(field);) {
    bool is_known = false;
    mp_for_each<mp_iota_c<count>>([&](auto index) {
      using Member = mp_at_c<Members<T>, index>;
      if (field.name != wire_name<T>(Member::name)) return;
      detail::decode_flat_field(field, JsonPath{mode}, into.*Member::pointer);
      is_missing[index] = false;
      is_known = true;
    });
    if (!is_known && mode == DecodeMode::params) return false;
  }
  return is_missing.none();
}

/// As `decode_checked`. That also reports any fault, so that both give the same error.
template <class T>
T decode_flat(std::string_view text, DecodeMode mode) {
  if constexpr (Struct<T> && has_json_form<Direction::from_json, T>()) {
    try {
      T value{};
      if (detail::try_decode_flat(text, mode, value)) return value;
    } catch (const Error&) {  // NOLINT(*-empty-catch): it is thrown again below, with its field.
    }
  }
  return detail::decode_checked<T>(flat_to_tree(text), mode);
}

}  // namespace bellhop::detail
