#include "exec/jobs/jobs.hpp"
#include "exec/methods.hpp"
#include "exec/process/signals.hpp"
#include "methods/jobs.hpp"
#include "runtime/params.hpp"

#include <fmt/format.h>

namespace bellhop::agent::exec {
namespace {

constexpr std::size_t max_writer_name = 64;

asio::awaitable<methods::AttachResult> attach(Jobs& jobs, const methods::AttachParams& params,
                                              Stream& call) {
  const std::shared_ptr<Job> job = co_await jobs.find(params.job);
  const std::shared_ptr<ChildProcess> process = job->process();
  call.reserve(OutputPipe::chunk_bytes);  // The one that waits for credit.
  if (job->takes_input()) call.accept_input("stdin");
  const methods::Attached attached{{params.job, process->pid()}, process->has_terminal()};
  call.start(attached);
  if (job->takes_input()) call.spawn(feed(process, call));

  OutputBuffer::Cursor cursor{{params.stdout_offset.value_or(0), params.stderr_offset.value_or(0)}};
  while (std::optional<Chunk> chunk = co_await job->read(cursor)) {
    co_await call.write_at(std::move(chunk->channel), std::move(chunk->bytes), *chunk->offset);
  }
  const auto totals = job->output_buffer().totals();
  Outcome outcome = co_await process->settled_outcome();
  methods::AttachResult result{std::move(outcome), totals[0], totals[1]};
  co_return result;
}

asio::awaitable<methods::InputResult> input(Jobs& jobs, const methods::InputParams& params,
                                            Call& call) {
  check_name(params.writer, max_writer_name, "writer");
  const std::shared_ptr<Job> job = co_await jobs.find(params.job);
  if (params.pid && *params.pid != job->process()->pid()) {
    throw Error(Errc::not_found,
                fmt::format("the job {} is gone, and another has its name", params.job));
  }
  const std::string_view bytes = call.body() ? *call.body() : std::string_view();
  if (!job->takes_input() && !bytes.empty()) {
    throw Error(Errc::unsupported, fmt::format("the job {} was started without input", params.job));
  }

  InputPipe& pipe = job->process()->input();
  const auto progress = job->writers().resume(params.writer, params.sequence);
  co_await pipe.write_rest(bytes, *progress);
  if (!std::exchange(progress->is_over, true) && params.end.value_or(false)) pipe.end();
  co_return methods::InputResult{progress->written};
}

methods::SignalResult send_signal(Jobs& jobs, const methods::SignalParams& params) {
  const int number = parse_signal(params.signal);
  const std::shared_ptr<ChildProcess> process = jobs.find_process(params.job);
  if (!process) return {};
  if (params.background.value_or(false)) {
    process->signal_with_background(number);
    return {};
  }
  process->signal(number, params.tree.value_or(false));
  const std::size_t spared = process->count_background_for_signal();
  return {spared > 0 ? std::optional(spared) : std::nullopt};
}

void resize(Jobs& jobs, const methods::ResizeParams& params) {
  const auto process = jobs.find_process(params.job);
  if (!process) return;
  if (!process->has_terminal()) {
    throw Error(Errc::unsupported, fmt::format("the job {} has no terminal", params.job));
  }
  process->resize({params.rows, params.cols});
}

methods::JobList list_jobs(const Jobs& jobs) {
  methods::JobList list;
  for (const JobInfo& job : jobs.list()) list.jobs.push_back(methods::encode_job(job));
  return list;
}

}  // namespace

void add_job_methods(Registry& registry, Jobs& jobs) {
  using namespace methods;
  registry.add(exec_start, [&](const StartParams& params) { return jobs.start(params); });
  registry.add(exec_attach, [&](const AttachParams& params, Stream& call) {
    return attach(jobs, params, call);
  });
  registry.add(exec_input,
               [&](const InputParams& params, Call& call) { return input(jobs, params, call); });
  registry.add(exec_signal, [&](const SignalParams& params) { return send_signal(jobs, params); });
  registry.add(exec_resize, [&](const ResizeParams& params) { resize(jobs, params); });
  registry.add(exec_remove, [&](const JobParams& params) { jobs.remove(params.job); });
  registry.add(exec_list, [&] { return list_jobs(jobs); });
}

}  // namespace bellhop::agent::exec
