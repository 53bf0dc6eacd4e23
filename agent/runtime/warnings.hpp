#pragma once

#include "runtime/log.hpp"

#include <bellhop/bytes.hpp>
#include <bellhop/error.hpp>

#include <string>
#include <vector>

namespace bellhop::agent {

/// The steps of a boot or a restore that failed without stopping it. `status` shows them.
class Warnings {
 public:
  Warnings() = default;

  /// Those of the agent before an update, which has already logged them.
  explicit Warnings(std::vector<Bytes> earlier) : messages_(std::move(earlier)) {}

  /// Logs it too. A repeated message is kept once, and only the first few are kept at all.
  void add(const std::string& message);

  /// Runs `step`, and makes a warning of its failure.
  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      add(error.message());
    }
  }

  const std::vector<Bytes>& all() const { return messages_; }

 private:
  std::vector<Bytes> messages_;
};

/// Runs `step`, and puts "`subject`: " before the message of its failure.
template <class Step>
auto naming_step(std::string_view subject, const Step& step) try {
  return step();
} catch (const Error& error) {
  throw Error(error.errc(), std::string(subject) + ": " + error.message())
      .with_errno_name(error.errno_name());
}

}  // namespace bellhop::agent
