#pragma once

#include <bellhop/detail/codec.hpp>

#include <string>
#include <string_view>

// Writes a struct as JSON text, with no tree between. Only a nested field becomes a tree first.

namespace bellhop {
class JsonWriter;
}  // namespace bellhop

namespace bellhop::detail {

/// A value of any type, which is yet to become a tree.
class ValueRef {
 public:
  template <class T>
  explicit ValueRef(const T& value)
      : value_(&value), encode_([](const void* from, const Encoding& how) {
          return encode_checked(*static_cast<const T*>(from), how);
        }) {}

  json::value encode(const Encoding& how) const { return encode_(value_, how); }

 private:
  const void* value_;
  json::value (*encode_)(const void* from, const Encoding& how);
};

void write_text_field(JsonWriter& writer, std::string_view name, std::string_view text);
void write_other_field(JsonWriter& writer, std::string_view name, ValueRef value);

/// A struct whose fields are yet to be written.
class FieldsRef {
 public:
  template <Struct T>
  explicit FieldsRef(const T& object) : object_(&object), write_fields_(write_fields<T>) {}

  /// Writes the object. It throws as `JsonWriter` does.
  void write(JsonWriter& writer) const;

 private:
  template <class T>
  static void write_fields(const void* object, JsonWriter& writer) {
    detail::for_each_field(*static_cast<const T*>(object),
                           [&](std::string_view name, const auto& field) {
                             if constexpr (std::same_as<decltype(field), const std::string&>) {
                               write_text_field(writer, name, field);
                             } else {
                               write_other_field(writer, name, ValueRef(field));
                             }
                           });
  }

  const void* object_;
  void (*write_fields_)(const void* object, JsonWriter& writer);
};

}  // namespace bellhop::detail
