#pragma once

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>

/// What every echo benchmark shares, so that each does the same work and prints the same lines.
namespace measure {

inline std::string echo_text() { return "thirty-two bytes, there and back"; }

/// Runs a server in a second process for as long as it lives.
class ServerProcess {
 public:
  template <class Serve>
  explicit ServerProcess(Serve serve) : pid_(::fork()) {
    if (pid_ < 0) throw std::runtime_error("cannot fork the server");
    if (pid_ > 0) return;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    serve();
    std::_Exit(EXIT_FAILURE);
  }
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_;
};

/// `make_calls(in_flight, total)` makes that many echo calls, and checks each answer.
template <class MakeCalls>
void report(MakeCalls make_calls) {
  using Clock = std::chrono::steady_clock;
  const auto calls_per_second = [&](int in_flight, int round) {
    make_calls(in_flight, round);  // Warms up.
    const auto start = Clock::now();
    std::chrono::duration<double> taken{};
    double calls = 0;
    while (taken < std::chrono::seconds(1)) {
      make_calls(in_flight, round);
      calls += round;
      taken = Clock::now() - start;
    }
    return calls / taken.count();
  };
  std::cout << "round_trip_us " << 1e6 / calls_per_second(1, 1000) << '\n';
  std::cout << "calls_per_second " << calls_per_second(64, 64 * 250) << '\n';
}

/// The body of `main`: the one argument is a path for the socket.
template <class Run>
int run_main(int argc, char** argv, Run run) {
  try {
    if (argc != 2) throw std::runtime_error("give a path for the socket; tools/bench does");
    run("unix:" + std::string(argv[1]));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

}  // namespace measure
