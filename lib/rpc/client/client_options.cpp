#include <bellhop/client_options.hpp>

namespace bellhop {

CallOptions::CallOptions() noexcept = default;

void CallOptions::set_metadata(std::string name, std::string value) {
  // Copies of these options share the old map, so it is not changed in place.
  Metadata metadata = values_.metadata ? *values_.metadata : Metadata();
  metadata.insert_or_assign(std::move(name), std::move(value));
  values_.metadata = std::make_shared<const Metadata>(std::move(metadata));
}

ConnectOptions::ConnectOptions() noexcept = default;

void ConnectOptions::add_interceptor(ClientInterceptor interceptor) {
  detail::require(interceptor != nullptr, "the interceptor is empty");
  values_.interceptors.push_back(std::move(interceptor));
}

}  // namespace bellhop
