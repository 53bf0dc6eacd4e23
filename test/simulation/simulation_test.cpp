#include "harness/sample_methods.hpp"
#include "os/posix.hpp"
#include "simulation/caller.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

namespace bellhop::test::simulation {
namespace {

using Tally = std::map<std::string, std::uint64_t>;

constexpr std::size_t budget_bytes = 1 << 20;

/// A few clients of one server with a small budget, and all that a seed makes happen to them.
class World {
 public:
  explicit World(unsigned seed) : random_(seed) {}

  void run(Tally& endings) {
    for (std::size_t count = random_.size_up_to(3); count > 0; --count) dial();
    for (int turn = 0; turn < 120; ++turn) {
      // Several in one turn, so that they also come between an event and its handler.
      loop_.inside([&] {
        for (std::size_t count = random_.size_up_to(6); count > 0; --count) step();
      });
    }
    calm_down();
    for (const Caller& caller : callers_) ++endings[caller.ending()];
    check_nothing_is_left();
  }

 private:
  void dial() {
    Connection& connection =
        connections_.emplace_back(context_, clock_, 64 + scale_ / random_.size_up_to(8),
                                  ConnectOptions().wait_when_busy(waits_when_busy_));
    while (!random_.one_in(8) && connection.flow()) continue;
  }

  template <class T>
  T& any_of(std::deque<T>& all) {
    return all[all.size() - 1 - random_.below(std::min<std::size_t>(all.size(), 8))];
  }

  void step() {
    Connection& connection = any_of(connections_);
    const std::size_t roll = random_.below(1000);
    if (roll < 640) {
      connection.step(random_);
    } else if (roll < 700) {
      if (!connection.client().is_ready()) return;
      callers_.emplace_back(loop_, connection, random_, std::to_string(callers_.size()), scale_);
    } else if (roll < 930) {
      if (!callers_.empty()) prod(any_of(callers_));
    } else if (roll < 980) {
      pass(Duration(random_.size_up_to(20)));
    } else if (roll < 990) {
      connection.stall(random_);
    } else if (roll < 997) {
      other_memory_.set(random_.one_in(2) ? 0 : budget_bytes - random_.size_up_to(400'000));
    } else if (roll < 999) {
      connection.cut(random_.one_in(2) ? client_side : server_side);
      dial();
    } else {
      for (Connection& each : connections_) each.may_be_lost = true;
      pass(std::chrono::seconds(random_.size_up_to(40)));
    }
  }

  void prod(Caller& caller) {
    if (random_.one_in(25)) {
      caller.cancel();
    } else if (random_.one_in(12)) {
      caller.cancel_read();
    } else {
      proceed(caller);
    }
  }

  bool proceed(Caller& caller) {
    if (methods_.held.erase(caller.name()) == 0) return caller.proceed();
    methods_.release(caller.name());
    return true;
  }

  void pass(Duration time) {
    clock_ += time;
    for (Connection& connection : connections_) connection.fire_timers();
  }

  /// With no more faults, everything has to end, and long before a keepalive could nudge it.
  void calm_down() {
    if (waits_when_busy_)
      other_memory_.release();  // Otherwise a call would rightly wait for its deadline.
    for (const Time limit = clock_ + (waits_when_busy_ ? 2s : 200ms); clock_ < limit;) {
      loop_.inside([&] {
        bool has_moved = false;
        for (Connection& connection : connections_) has_moved = connection.flow() || has_moved;
        for (Caller& caller : callers_) has_moved = proceed(caller) || has_moved;
        if (!has_moved) pass(50ms);
      });
    }
    for (const Caller& caller : callers_) CHECK_MESSAGE(caller.is_done(), "call ", caller.name());
  }

  void check_nothing_is_left() {
    other_memory_.release();
    const std::set<std::string> echoed(methods_.echoed.begin(), methods_.echoed.end());
    CHECK(echoed.size() == methods_.echoed.size());
    CHECK(context_->stats.handlers() == 0);
    CHECK(context_->stats.counters().calls_in_flight == 0);
    for (Connection& connection : connections_) {
      CHECK((connection.client().is_ready() ? connection.checker().is_even()
                                            : connection.may_be_lost));
    }

    // One that has closed keeps what it was writing until it is destroyed.
    if (std::ranges::all_of(connections_, [](auto& each) { return each.client().is_ready(); })) {
      CHECK(context_->budget->used() == 0);
    }
    loop_.inside([&] {
      for (Connection& connection : connections_) connection.cut(server_side);
      for (Connection& connection : connections_) connection.cut(client_side);
    });
    connections_.clear();
    CHECK(context_->stats.counters().connections == 0);
    CHECK(context_->budget->used() == 0);
  }

  Random random_;
  std::size_t scale_ = random_.one_in(8) ? 700'000 : random_.size_up_to(20'000);
  bool waits_when_busy_ = random_.one_in(2);
  Time clock_;
  Loop loop_;
  SampleMethods methods_;
  std::shared_ptr<rpc::ServerContext> context_ = std::make_shared<rpc::ServerContext>(
      loop_.executor(), methods_.registry(),
      ServerOptions().memory_budget_mib(budget_bytes >> 20U).max_calls(random_.size_up_to(16)));
  MemoryReservation other_memory_{context_->budget.get()};
  std::deque<Connection> connections_;
  std::deque<Caller> callers_;
};

// BELLHOP_SEEDS=FIRST-LAST runs others.
TEST_CASE("whatever happens, each call ends once, with its bytes whole and within its credit") {
  std::string_view range = environment_variable("BELLHOP_SEEDS");
  if (range.empty()) range = "1-300";
  const unsigned first = parse_number<unsigned>(cut(range, '-')).value();
  const unsigned last = range.empty() ? first : parse_number<unsigned>(range).value();

  Tally endings;
  for (unsigned seed = first; seed <= last; ++seed) {
    CAPTURE(seed);
    World(seed).run(endings);
  }
  MESSAGE(to_json(endings));
  if (last - first < 100) return;
  for (const char* ending : {"ok", "busy", "cancelled", "timeout", "disconnected"}) {
    CHECK_MESSAGE(endings[ending] > 0, ending);
  }
}

}  // namespace
}  // namespace bellhop::test::simulation
