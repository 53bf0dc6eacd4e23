#include "support/encoding.hpp"

#include <bellhop/registry.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bellhop {

Registry::Registry() noexcept = default;

void Registry::insert(std::string_view name, const MethodTraits& traits, bool is_stream,
                      detail::ErasedHandler handler) {
  detail::TraitValues owned{traits, std::string(traits.group)};
  owned.group = {};
  insert({std::string(name), std::move(owned), is_stream, std::move(handler)});
}

void Registry::insert(detail::RegisteredMethod method) {
  const std::string name = method.name;
  detail::require(!name.empty() && is_utf8(name), "a method's name is UTF-8 and not empty");
  if (!methods_.emplace(name, std::move(method)).second) {
    throw Error(Errc::already_exists, fmt::format("method `{}` is already registered", name));
  }
}

void Registry::intercept(ServerInterceptor interceptor) {
  detail::require(interceptor != nullptr, "the interceptor is empty");
  interceptors_.push_back(std::move(interceptor));
}

void Registry::remove_group(std::string_view group) {
  if (group.empty()) return;  // It would match every method that has no group.
  std::erase_if(methods_,
                [&](const auto& entry) { return entry.second.traits.group_name == group; });
}

std::vector<std::string> Registry::names() const {
  std::vector<std::string> names;
  names.reserve(methods_.size());
  for (const auto& [name, method] : methods_) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

const detail::RegisteredMethod* Registry::find(std::string_view name) const {
  const auto found = methods_.find(name);
  return found == methods_.end() ? nullptr : &found->second;
}

}  // namespace bellhop
