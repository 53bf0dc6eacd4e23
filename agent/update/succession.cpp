#include "update/succession.hpp"

#include "support/posix.hpp"
#include "support/text_file.hpp"
#include "wire/text.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/serialize.hpp>

#include <fcntl.h>
#include <sys/mman.h>

namespace bellhop::agent::update {
namespace {

constexpr std::chrono::milliseconds time_for_trial = std::chrono::seconds(10);
constexpr std::size_t trial_output_kept = 1024;

/// With the agent's own directory and environment, as the real start will have them.
methods::ExecStreamParams trial_command(std::string program, const Words& arguments) {
  methods::ExecStreamParams command;
  command.cmd = std::move(program);
  command.args.emplace(arguments.begin(), arguments.end());
  command.args->emplace(command.args->begin(), trial_flag);
  if (::access(".", X_OK) == 0) command.cwd = "/proc/self/cwd";
  command.timeout_ms = time_for_trial.count();
  command.env.emplace();
  for (char** variable = environ; *variable != nullptr; ++variable) {
    std::string_view value = *variable;
    if (const std::string_view name = cut(value, '='); !name.empty())
      command.env->emplace(name, value);
  }
  return command;
}

std::string describe_failure(const Outcome& outcome, std::string_view complaint) {
  std::string how = fmt::format("it exited with {}", outcome.exit_code);
  if (outcome.ok()) how = "it is no Bellhop agent";
  if (outcome.signal) how = "it died of " + *outcome.signal;
  if (outcome.reason == ExitReason::timeout) how = "it did not answer in time";
  if (contains(complaint, trial_flag)) how = "it is no agent that can take over from another";
  if (complaint.empty()) return how;
  return fmt::format("{} ({})", how, wire::excerpt(cut(complaint, '\n'), trial_output_kept));
}

void keep_across_exec(int descriptor, bool keep) {
  checked(::fcntl(descriptor, F_SETFD, keep ? 0 : FD_CLOEXEC), "hand a descriptor over");
}

std::vector<char*> null_terminated(Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Handover Succession::settings() const {
  Handover handover;
  handover.is_machine_init = estate_.invocation.is_machine_init;
  handover.config = estate_.options.config;
  handover.instance = estate_.identity.instance;
  handover.authorized_keys = estate_.identity.key_words();
  handover.auto_selected = estate_.listener_is_auto_selected;
  return handover;
}

asio::awaitable<void> Succession::try_out(std::string program) const {
  const auto command = trial_command(std::move(program), estate_.invocation.arguments);
  const Handover handover = settings();
  std::shared_ptr<exec::Execution> trial;
  std::string out;
  std::string err;
  try {
    trial = co_await estate_.launcher.start_own(command, exec::Output::piped);
    co_await trial->input().write(json::serialize(to_json(handover)));
    trial->input().end();
    while (const std::optional<Chunk> chunk = co_await trial->read()) {
      std::string& kept = chunk->channel == "stdout" ? out : err;
      kept += chunk->bytes;
      kept.erase(0, kept.size() - std::min(kept.size(), trial_output_kept));
    }
  } catch (const Error& error) {
    if (trial) trial->abandon();
    throw Error(error.errc(), "the new binary failed its trial: " + error.message())
        .with_errno_name(error.errno_name());
  } catch (...) {
    if (trial) trial->abandon();
    throw;
  }
  trial->abandon();
  if (trial->outcome().ok() && contains(out, trial_verdict)) co_return;
  throw Error(Errc::unsupported,
              "the new binary failed its trial: " + describe_failure(trial->outcome(), err));
}

void Succession::hand_over(const std::string& program, const Sockets& sockets) const {
  Handover handover = settings();
  for (const auto& socket : sockets) {
    const auto [descriptor, socket_activation, owns_file] = socket->bequest();
    handover.listeners.push_back({descriptor, socket_activation, owns_file});
    keep_across_exec(descriptor, true);
  }
  for (const auto& pipe : estate_.launcher.leftover_pipes()) {
    handover.pipes.push_back({pipe->descriptor(), estate_.main_job.channel_of(*pipe)});
    keep_across_exec(pipe->descriptor(), true);
  }
  const Fd file(checked(::memfd_create("bellhop-handover", 0), "write the handover"));
  write_all(file.get(), json::serialize(to_json(handover)), "the handover");
  checked(::lseek(file.get(), 0, SEEK_SET), "write the handover");

  Words arguments = estate_.invocation.arguments;
  arguments.insert(arguments.begin(), estate_.invocation.name);
  Words environment = {fmt::format("{}={}", handover_variable, file.get())};
  for (char** variable = environ; *variable != nullptr; ++variable)
    environment.emplace_back(*variable);
  const auto execute = [&](const char* path) {
    ::execve(path, null_terminated(arguments).data(), null_terminated(environment).data());
    return Error::from_errno(errno, fmt::format("run {}", path));
  };

  give_back(estate_.launcher.privileges());
  const Error failure = execute(program.c_str());
  const Log log(estate_.options.log_level);
  log(LogLevel::error, failure.message() + ", so the old agent goes on");
  throw execute("/proc/self/exe");
}

void Succession::inherit(const asio::any_io_executor& executor, const Handover& handover) const {
  for (const auto& [descriptor, main_channel] : handover.pipes) {
    keep_across_exec(descriptor, false);
    const auto pipe = std::make_shared<exec::OutputPipe>(executor, Fd(descriptor));
    estate_.launcher.add_leftover(pipe);
    if (main_channel) {
      estate_.main_job.adopt(pipe, *main_channel);
    } else {
      pipe->discard();
    }
  }
}

}  // namespace bellhop::agent::update
