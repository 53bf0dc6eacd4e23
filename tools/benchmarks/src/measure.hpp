#pragma once

#include <chrono>
#include <cstdlib>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

/// What the programs share, so that each does the same work and prints the same lines.
namespace measure {

using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

inline constexpr std::size_t piece_bytes = 256 << 10;

inline std::string echo_text() { return "thirty-two bytes, there and back"; }

inline void require(bool holds, const char* complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

inline void print(std::string_view figure, double value) {
  std::cout << figure << ' ' << std::setprecision(15) << value << '\n';
}

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Prints how many times a second something is done, which `round` does `times` times.
inline void print_rate(int times, const std::function<void()>& round) {
  round();  // Warms up.
  const auto start = Clock::now();
  double done = 0;
  do {
    round();
    done += times;
  } while (seconds_since(start) < 0.5);
  print("per_second", done / seconds_since(start));
}

/// For the words `IN_FLIGHT [EACH]`. `make_calls(in_flight, each)` makes so many chains of `each`
/// echoes, and checks every answer. With `EACH` nothing is timed, so that a tool can count.
inline void echo(const Words& words, const std::function<void(int, int)>& make_calls) {
  const int in_flight = std::stoi(words.at(0));
  if (words.size() > 1) {
    make_calls(in_flight, std::stoi(words[1]));
    return;
  }
  const int each = in_flight == 1 ? 1000 : 250;
  print_rate(in_flight * each, [&] { make_calls(in_flight, each); });
}

/// `copy` gives the number of bytes that arrived.
inline void print_copy(const std::function<std::uint64_t()>& copy) {
  const auto start = Clock::now();
  print("bytes", static_cast<double>(copy()));
  print("seconds", seconds_since(start));
}

using Work = std::function<void(const std::string& socket, const Words& words)>;

/// The body of `main`, whose arguments are `WORK SOCKET [WORD]...`.
inline int run_main(int argc, char** argv, const std::map<std::string, Work>& works) {
  try {
    // NOLINTNEXTLINE(*-container-contains): one program is C++17.
    require(argc >= 3 && works.count(argv[1]) > 0, "this program is for tools/bench to run");
    works.at(argv[1])(argv[2], {argv + 3, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

}  // namespace measure
