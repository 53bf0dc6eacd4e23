#pragma once

#include "wire/dialect.hpp"
#include "wire/message_parser.hpp"

#include <memory>

namespace bellhop::wire {

/// Which end of a connection a dialect reads for.
enum class Role : std::uint8_t { server, client };

/// Bellhop's own envelope.
///
/// A server refuses a field that it does not know, and a client ignores one, so that an old client
/// works with a later agent. A server's payloads are built in an arena, since handlers get copies;
/// a client's are built on the heap, since its callers keep them.
class NativeDialect final : public Dialect {
 public:
  explicit NativeDialect(Role role);
  ~NativeDialect() override;

  void decode(std::string_view frame, std::size_t max_weight, Message& message) override;
  void release_payload() override;
  void encode(const Envelope& envelope, const json::value* payload, std::string& out) override;

 private:
  struct Arena;

  Role role_;
  std::unique_ptr<Arena> arena_;
  MessageParser parser_;
};

}  // namespace bellhop::wire
