#pragma once

#include <functional>
#include <string_view>
#include <thread>

namespace bellhop {

/// Starts a thread with signals blocked, so that they go to the program's own threads. Throws
/// `busy` if it cannot. `purpose` completes "no thread for ...".
std::thread start_thread(std::string_view purpose, std::function<void()> work);

}  // namespace bellhop
