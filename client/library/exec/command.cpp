#include <bellhop/command.hpp>

namespace bellhop {
namespace {

template <class T>
T& present(std::optional<T>& optional) {
  return optional ? *optional : optional.emplace();
}

}  // namespace

Command Command::shell(Bytes script) { return Command("/bin/sh", "-c", std::move(script)); }

Command& Command::arg(Bytes argument) & {
  present(params_.args).push_back(std::move(argument));
  return *this;
}

Command& Command::env(const std::string& name, Bytes value) & {
  present(params_.env)[name] = std::move(value);
  return *this;
}

Command& Command::unset_env(const std::string& name) & {
  present(params_.env)[name] = std::nullopt;
  return *this;
}

Command& Command::cwd(Bytes directory) & {
  params_.cwd = std::move(directory);
  return *this;
}

Command& Command::user(std::string user) & {
  params_.user = std::move(user);
  return *this;
}

Command& Command::timeout(std::chrono::milliseconds timeout) & {
  // Time that has already run out must not come to mean no limit.
  params_.timeout_ms = timeout.count() < 0 ? 1 : timeout.count();
  return *this;
}

Command& Command::merge_stderr() & {
  params_.merge_stderr = true;
  return *this;
}

Command& Command::open_stdin() & {
  params_.takes_stdin = true;
  return *this;
}

Command& Command::terminal(TerminalSize size) & {
  params_.pty = size;
  return *this;
}

Command& Command::lossless() & {
  params_.lossless = true;
  return *this;
}

}  // namespace bellhop
