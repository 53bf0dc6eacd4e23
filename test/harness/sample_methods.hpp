#pragma once

#include "support/wakeup.hpp"

#include <bellhop/registry.hpp>

#include <map>
#include <set>

namespace bellhop::test {

struct Text {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Text, (), (text))

/// Methods for the framework's tests, and what their handlers have seen.
///
///     x.echo {text}        answers at once
///     x.mirror + body      answers with the same body
///     x.hold {text}        answers once the test calls `release(text)`
///     x.copy (stream)      sends what comes on "in" back on "out"; the result is {bytes}
///     x.flood (stream)     writes on "out" for ever
class SampleMethods {
 public:
  Registry registry();
  void release(const std::string& name);

  std::vector<std::string> echoed;
  std::set<std::string> held;
  std::set<std::string> cancelled;  ///< Names from x.hold, and "flood".
  std::size_t flooded = 0;

 private:
  asio::awaitable<Text> hold(Text params);
  asio::awaitable<void> flood(Stream& stream);

  std::map<std::string, Wakeup> releases_;
};

}  // namespace bellhop::test
