#include "exec/jobs/main_job.hpp"

#include "methods/jobs.hpp"
#include "os/posix.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>

#include <poll.h>

#include <climits>
#include <csignal>

namespace bellhop::agent::exec {

asio::awaitable<void> MainJob::start(std::vector<std::string> words, OnEnd on_end) {
  methods::StartParams params;
  params.cmd = words.front();
  params.args.emplace(words.begin() + 1, words.end());
  std::shared_ptr<Job> job = co_await jobs_.add("main", params, Output::echoed);
  resume(std::move(job), {}, std::move(on_end));
}

void MainJob::resume(std::shared_ptr<Job> job, std::vector<Bytes> unwritten, OnEnd on_end) {
  process_ = job->process();
  pipes_ = process_->outputs();
  is_active_ = true;
  asio::co_spawn(executor_, follow(std::move(job), std::move(unwritten), std::move(on_end)),
                 asio::detached);
}

void MainJob::adopt(std::shared_ptr<OutputPipe> pipe, Chunk unwritten) {
  pipes_[methods::output_index(unwritten.channel).value()] = pipe;
  asio::co_spawn(executor_, follow_pipe(std::move(pipe), std::move(unwritten)), asio::detached);
}

const std::string& MainJob::unwritten(std::string_view channel) const {
  return unwritten_[methods::output_index(channel).value()];
}

std::optional<std::string> MainJob::channel_of(const OutputPipe& pipe) const {
  for (std::size_t index = 0; index < pipes_.size(); ++index) {
    if (pipes_[index].get() == &pipe) return std::string(methods::output_channels[index]);
  }
  return std::nullopt;
}

void MainJob::terminate() const {
  if (process_ && !process_->has_exited()) ::kill(-process_->pid(), SIGTERM);
}

void MainJob::close() const {
  if (process_) process_->abandon();
  for (const auto& pipe : pipes_) {
    if (pipe && !process_) pipe->close();
  }
}

asio::awaitable<void> MainJob::follow(std::shared_ptr<Job> job, std::vector<Bytes> unwritten,
                                      OnEnd on_end) {
  for (std::size_t index = 0; index < unwritten.size(); ++index) {
    Chunk chunk{std::string(methods::output_channels.at(index)), unwritten[index].str(),
                std::nullopt};
    if (!chunk.bytes.empty()) co_await echo(std::move(chunk));
  }
  const Job::Echo to_own_output = [this](Chunk chunk) { return echo(std::move(chunk)); };
  co_await jobs_.record(job, to_own_output);
  is_active_ = false;
  if (process_->has_exited()) on_end(process_->outcome());

  // A start-up script may leave servers behind, and their output is wanted too.
  process_->follow_children();
  while (std::optional<Chunk> chunk = co_await process_->read()) co_await echo(std::move(*chunk));
}

asio::awaitable<void> MainJob::follow_pipe(std::shared_ptr<OutputPipe> pipe, Chunk first) {
  const std::string channel = first.channel;
  if (!first.bytes.empty()) co_await echo(std::move(first));

  const auto readable = std::make_shared<Wakeup>();
  while (pipe->is_open()) {
    pipe->when_readable([readable] { readable->notify(); });
    co_await readable->wait();
    Chunk chunk{channel, pipe->read(OutputPipe::chunk_bytes), std::nullopt};
    if (!chunk.bytes.empty()) co_await echo(std::move(chunk));
  }
}

asio::awaitable<void> MainJob::echo(Chunk chunk) {
  auto writing = writer_.run([&] {
    write_unless_held(chunk.channel == "stdout" ? STDOUT_FILENO : STDERR_FILENO, chunk.bytes);
    return Nothing();
  });
  ++writes_;
  try {
    co_await std::move(writing);
  } catch (const Error& error) {
    // Of any other failure there is nowhere to tell, and the job goes on.
    if (error.errno_name() == "EPIPE")
      pipes_[methods::output_index(chunk.channel).value()]->close();
  }
  --writes_;
  if (!is_held_) co_return;
  unwritten_[methods::output_index(chunk.channel).value()] = std::move(chunk.bytes);
  co_await never_.wait();
}

/// Leaves in `bytes` what it has not written. It writes only what needs no wait, since an update
/// would end a blocked write at an unknown byte.
void MainJob::write_unless_held(int descriptor, std::string& bytes) const {
  constexpr int look_interval_ms = 100;
  while (!bytes.empty() && !is_held_) {
    pollfd output{descriptor, POLLOUT, 0};
    if (::poll(&output, 1, look_interval_ms) <= 0) continue;
    write_all(descriptor, std::string_view(bytes).substr(0, PIPE_BUF), "output");
    bytes.erase(0, PIPE_BUF);
  }
}

}  // namespace bellhop::agent::exec
