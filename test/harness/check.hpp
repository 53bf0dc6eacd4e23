#pragma once

#include <bellhop/error.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <doctest/doctest.h>

#include <chrono>
#include <ostream>
#include <random>
#include <stdexcept>
#include <string>

namespace bellhop::test {

using namespace std::chrono_literals;
using namespace std::string_literals;

inline json::value operator""_json(const char* text, std::size_t size) {
  return json::parse({text, size});
}

/// For `CHECK(text == Contains("part"))`, which shows the whole text when it fails.
struct Contains {
  explicit Contains(std::string text) : part(std::move(text)) {}

  friend bool operator==(std::string_view text, const Contains& wanted) {
    return text.find(wanted.part) != std::string_view::npos;
  }
  friend std::ostream& operator<<(std::ostream& out, const Contains& wanted) {
    return out << "..." << wanted.part << "...";
  }

  std::string part;
};

/// The error that `action` throws. The test fails if there is none.
template <class Action>
Error failure_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error("it should have failed");
}

/// Bytes that differ from place to place, and are the same in every run.
inline std::string noise(std::size_t size, unsigned seed = 1) {
  std::minstd_rand random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8U);
  return bytes;
}

}  // namespace bellhop::test
