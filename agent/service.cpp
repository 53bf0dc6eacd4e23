#include "service.hpp"

#include "compat/detect.hpp"
#include "exec/jobs/main_job.hpp"
#include "exec/methods.hpp"
#include "forward/methods.hpp"
#include "fs/methods.hpp"
#include "machine/freezer.hpp"
#include "machine/limits.hpp"
#include "machine/methods.hpp"
#include "machine/power.hpp"
#include "methods/exec.hpp"
#include "methods/fs.hpp"
#include "methods/machine.hpp"
#include "os/posix.hpp"
#include "runtime/heap.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/privileges.hpp"
#include "scan/methods.hpp"
#include "startup/listeners.hpp"
#include "startup/systemd.hpp"
#include "stats/methods.hpp"
#include "status/disk_status.hpp"
#include "status/methods.hpp"
#include "update/methods.hpp"
#include "update/reexec.hpp"
#include "update/staged_binary.hpp"

#include <bellhop/agent_main.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <fmt/format.h>

#include <csignal>
#include <cstdlib>

namespace bellhop::agent {
namespace {

/// For the last answers to leave the guest: the kernel does not say when a vsock's bytes have.
constexpr Duration time_to_reach_host(100);

/// For killed jobs to die, so that their cgroups can go.
constexpr Duration time_to_die(500);

/// For threads to finish before an update's `execve`, which would wait for ever on a stuck one.
constexpr Duration thread_finish_timeout(3000);

class Service {
 public:
  Service(Invocation& invocation, const Options& options, Warnings& warnings, Listeners listeners,
          machine::Identity identity, Registry own)
      : invocation_(invocation),
        options_(options),
        warnings_(warnings),
        is_machine_init_(invocation.is_machine_init),
        identity_(std::move(identity)),
        listeners_(std::move(listeners)),
        launcher_(loop_.get_executor(), reaper_, {options.env, options.user, options.workdir},
                  take_privileges(is_machine_init_), options.max_jobs, log_),
        jobs_(loop_.get_executor(), launcher_, exec::JobMemory(options.job_buffer_mib, *budget_),
              journal_),
        server_(loop_.get_executor(), make_registry(std::move(own)), options.server) {
    keep_heap_close_to(*budget_);
    if (identity_.instance) server_.set_instance(*identity_.instance);
  }

  void run() {
    choose_kill_scope();
    if (!invocation_.handover) limit_commands();  // After an update, the limits stay as they are.
    if (options_.groups.at("update")) update::remove_abandoned_binaries();
    if (!is_machine_init_) recover();
    if (const auto& handover = invocation_.handover) {
      reexec_.inherit(loop_.get_executor(), *handover, std::exchange(invocation_.handover_file, {}),
                      on_main_end());
      invocation_.handover->commands.reset();
    }
    reaper_.collect();  // Children may be inherited across an exec.
    lifecycle_.run(serve());
    // Said again, since the log drops a line while another process has the console.
    if (is_machine_init_) machine::end_vm("ending the VM " + lifecycle_.stop_reason());
    launcher_.finish_kills();
    if (handlers_are_done_ && !disk_.is_busy() && !main_job_.is_writing() &&
        !journal_.is_writing() && !freezer_.is_frozen() && !partial_uploads_.is_closing()) {
      return;
    }
    // Another thread is using what would now be destroyed.
    if (!handlers_are_done_) {
      log_(LogLevel::warning, "exiting with a call still stuck in the kernel");
    }
    std::_Exit(EXIT_SUCCESS);
  }

 private:
  void choose_kill_scope() {
    if (options_.cgroup == "none") return;
    if (!options_.cgroup && !is_machine_init_) return;
    const exec::CgroupUse use{
        .owns_parent = !options_.cgroup,
        .has_limits = options_.commands_memory_bytes > 0U || options_.commands_pids > 0U,
        .limit_grows = is_machine_init_ && !options_.commands_memory_bytes};
    try {
      launcher_.use_cgroups(options_.cgroup.value_or("/sys/fs/cgroup/bellhop"), use,
                            update::inherited_cgroups(invocation_));
    } catch (const Error& error) {
      // After an update there is no agent to go back to.
      if (options_.cgroup && !invocation_.handover) throw;
      warnings_.add("commands get no cgroup: " + error.message());
    }
  }

  void limit_commands() const {
    launcher_.limit(
        {options_.commands_memory_bytes.value_or(0), options_.commands_pids.value_or(0)});
    if (!is_machine_init_) return;

    const exec::CommandLimits usual{
        options_.commands_memory_bytes
            ? 0
            : machine::default_command_memory(budget_->limit(), options_.max_jobs),
        options_.commands_pids ? 0 : machine::default_command_processes()};
    const auto attempt = [this](const auto& step) {
      warnings_.attempt([&] { naming_step("commands may exhaust the machine", step); });
    };
    if (options_.cgroup != "none") attempt([&] { launcher_.limit(usual); });
    if (const std::uint64_t memory = options_.commands_memory_bytes.value_or(usual.memory_bytes);
        memory > 0) {
      attempt([&] { machine::fit_memory_file_systems(memory); });
    }
  }

  /// Ends the commands that an earlier agent left running, and remembers its jobs.
  void recover() {
    const std::vector<exec::JournalEntry> entries =
        journal_.open(journal_directory(listeners_.open));
    if (invocation_.handover) return;  // That says more, and its commands are to run on.

    std::vector<exec::Leftover> leftovers;
    for (const exec::JournalEntry& entry : entries) {
      if (entry.running) leftovers.push_back(*entry.running);
      const bool is_started_anew = entry.job && entry.job->job == "main" && !options_.run.empty();
      if (entry.job && !is_started_anew) jobs_.adopt({*entry.job});
    }
    launcher_.kill_leftovers(leftovers);
  }

  Registry make_registry(Registry registry) {
    for (const std::string& name : registry.names()) {
      if (name.starts_with("x.")) continue;
      throw Error(Errc::unsupported,
                  fmt::format("a program's own methods start with `x.`, and `{}` does not", name));
    }
    status::add_methods(registry,
                        {server_, launcher_, disk_, freezer_, warnings_, listeners_.auto_selected});
    stats::add_methods(registry, jobs_, options_.groups.at("exec"));
    exec::add_methods(registry, jobs_, launcher_.clock(), optional_buffers_);
    forward::add_methods(registry);
    fs::add_methods(registry, root_, listing_cache_, partial_uploads_, optional_buffers_);
    scan::add_methods(registry);
    machine::add_methods(registry, {server_, lifecycle_, launcher_, identity_, freezer_, warnings_,
                                    is_machine_init_});
    update::add_methods(registry, {lifecycle_, launcher_, freezer_, reexec_});
    for (const auto& [group, on] : options_.groups) {
      if (!on) registry.remove_group(group);
    }
    return registry;
  }

  asio::awaitable<void> serve() {
    for (const Listener& listener : listeners_.open) announce(listener);
    if (!invocation_.handover && !options_.run.empty()) co_await start_main_job();
    for (Listener& listener : std::exchange(listeners_.open, {})) {
      server_.listen(std::move(listener));
    }
    systemd::notify("READY=1", log_);

    Duration grace = co_await lifecycle_.wait_for_end();
    while (lifecycle_.replacement()) {
      co_await prepare_update();
      grace = co_await lifecycle_.wait_for_end();
    }
    systemd::notify("STOPPING=1", log_);
    co_await thaw_before_stopping();
    auto stopping = is_machine_init_ ? stop_machine(grace) : stop_agent(grace);
    co_await std::move(stopping);
    co_await drop_partial_uploads();
  }

  /// Their files would keep a disk from being made read-only, and one with a name would stay
  /// behind.
  asio::awaitable<void> drop_partial_uploads() {
    partial_uploads_.drop_all();
    return poll_until([this] { return !partial_uploads_.is_closing(); });
  }

  /// A disk that is stuck must not keep the agent from stopping, so this waits only so long.
  asio::awaitable<void> thaw_before_stopping() {
    if (freezer_.is_frozen()) asio::co_spawn(loop_, freezer_.thaw_if_frozen(), asio::detached);
    return poll_until([this] { return !freezer_.is_frozen(); });
  }

  asio::awaitable<void> start_main_job() { return main_job_.start(options_.run, on_main_end()); }

  exec::MainJob::OnEnd on_main_end() {
    return [this](const Outcome& outcome) {
      const auto how = outcome.signal ? "was killed by " + *outcome.signal
                                      : fmt::format("exited with {}", outcome.exit_code);
      log_(outcome.ok() ? LogLevel::info : LogLevel::warning, "the job main " + how);
      if (options_.stop_with_main) lifecycle_.stop("as the job main " + how);
      reaper_.recheck();
    };
  }

  void announce(const Listener& listener) const {
    const std::string address = listener.address().str();
    log_(LogLevel::info, "listening on " + address);
    for (const std::string& warning : listener.info().warnings) {
      log_(LogLevel::warning, fmt::format("{}: {}", address, warning));
    }
  }

  /// Returns only if the agent is to go on as it is, or has meanwhile been told to stop.
  asio::awaitable<void> prepare_update() {
    std::vector<Listener> listeners = server_.release_listeners();
    co_await server_.stop(Lifecycle::default_grace);
    co_await drop_partial_uploads();
    const auto is_idle = [this] {
      return !server_.has_running_handlers() && !disk_.is_busy() && !journal_.is_writing() &&
             !freezer_.is_frozen();
    };
    co_await poll_until(is_idle);
    if (!is_idle()) co_return abandon_update(std::move(listeners));

    co_await lifecycle_.hold_signals();
    if (!lifecycle_.replacement()) co_return;
    main_job_.hold();
    const auto all_is_echoed = [this] { return !main_job_.is_writing(); };
    co_await poll_until(all_is_echoed);
    launcher_.finish_kills();
    if (const auto program = lifecycle_.replacement()) reexec_.hand_over(*program, listeners);
  }

  asio::awaitable<void> poll_until(std::function<bool()> condition) {
    asio::steady_timer pause(loop_);
    for (const Time limit = Clock::now() + thread_finish_timeout;
         !condition() && Clock::now() < limit;) {
      pause.expires_after(Duration(5));
      co_await pause.async_wait(asio::use_awaitable);
    }
  }

  void abandon_update(std::vector<Listener> listeners) {
    log_(LogLevel::error, "a call is stuck, so the new binary is in place but cannot take over");
    lifecycle_.give_up_replacing();
    launcher_.hold_for_update(false);
    server_.resume();
    for (Listener& listener : listeners) server_.listen(std::move(listener));
  }

  asio::awaitable<void> stop_agent(Duration grace) {
    const Time limit = Clock::now() + grace;
    const auto jobs_are_over = [this] {
      return !main_job_.is_active() && !jobs_.any_runs_detached();
    };
    const auto all_are_dead = [this] { return launcher_.running() == 0; };
    main_job_.terminate();
    handlers_are_done_ = co_await server_.stop(grace);
    co_await reaper_.wait_until(jobs_are_over, limit);

    jobs_.close();
    main_job_.close();
    co_await reaper_.wait_until(all_are_dead, Clock::now() + time_to_die);
    co_await asio::post(loop_, asio::use_awaitable);  // For whatever recorded them to end.
    journal_.clean_up();
    co_await journal_.flush();
  }

  /// Every process gets the whole grace, whatever becomes of the call that started it.
  asio::awaitable<void> stop_machine(Duration grace) {
    const Time limit = Clock::now() + grace;
    const auto all_are_gone = [this] { return !Reaper::has_children() && !main_job_.is_active(); };
    launcher_.stop_killing();
    launcher_.terminate_all();
    co_await server_.stop(grace);

    asio::steady_timer delivery(loop_, time_to_reach_host);
    co_await reaper_.wait_until(all_are_gone, limit);
    ::kill(-1, SIGKILL);
    co_await delivery.async_wait(asio::use_awaitable);
  }

  Invocation& invocation_;
  const Options& options_;
  Warnings& warnings_;
  bool is_machine_init_;
  machine::Identity identity_;
  Listeners listeners_;
  Log log_{options_.log_level};
  std::shared_ptr<MemoryBudget> budget_ = options_.memory_budget;
  // Buffers that only make a stream faster get this much, and leave the rest to calls.
  MemoryBudget optional_buffers_{budget_->limit() / 16, budget_.get()};
  asio::io_context loop_{1};
  Lifecycle lifecycle_{loop_, log_, is_machine_init_};
  Reaper reaper_{loop_.get_executor()};
  exec::Launcher launcher_;
  machine::Freezer freezer_{loop_.get_executor(), launcher_.clock(), log_,
                            [this] { jobs_.interrupt_waits(); }};
  exec::Journal journal_{loop_.get_executor(), log_};
  exec::Jobs jobs_;
  exec::MainJob main_job_{loop_.get_executor(), jobs_};
  status::DiskStatus disk_{loop_.get_executor(), options_.root};
  fs::Root root_ = update::open_root(invocation_, options_);
  fs::ListingCache listing_cache_{loop_.get_executor(), *budget_};
  fs::PartialUploads partial_uploads_{loop_.get_executor()};
  exec::CommandRunner own_commands_{jobs_, *budget_, optional_buffers_};
  update::Reexec reexec_{{invocation_, options_, identity_, server_, listeners_.auto_selected,
                          root_, jobs_, launcher_, main_job_, warnings_}};
  Server server_;
  bool handlers_are_done_ = false;
};

machine::Identity first_identity(const Invocation& invocation, const Options& options) {
  if (const auto& handover = invocation.handover) {
    return machine::Identity::from_words(handover->instance, handover->authorized_keys);
  }
  if (options.groups.at("machine") && !invocation.is_machine_init) return machine::load_identity();
  return {};
}

}  // namespace

void run_service(Invocation& invocation, Options options, Warnings& warnings, Registry own) {
  if (options.groups.at("exec")) {
    options.server.announce_feature(methods::limits_feature)
        .announce_feature(methods::background_feature);
  }
  if (options.groups.at("machine")) options.server.announce_feature(methods::network_feature);
  if (options.groups.at("fs")) {
    options.server.announce_feature(methods::force_feature)
        .announce_feature(methods::no_replace_feature)
        .announce_feature(methods::copy_feature);
  }
  if (options.groups.at("compat")) options.server.custom_protocol(&compat::detect_envelope);
  // PID 1 holds its port from before any workload runs, and for good.
  options.access.holds_port(::getpid() == 1);

  machine::Identity identity = first_identity(invocation, options);
  if (!identity.keys.empty()) options.access.only_keys(identity.keys);

  Listeners listeners = invocation.handover
                            ? inherit_listeners(*invocation.handover, options.access)
                            : open_listeners(options.listen, options.access);
  Service service(invocation, options, warnings, std::move(listeners), std::move(identity),
                  std::move(own));
  if (is_update_trial()) {
    write_all(STDOUT_FILENO, trial_success_line, "standard output");
  } else {
    service.run();
  }
}

}  // namespace bellhop::agent
