#include "update/methods.hpp"

#include "machine/freezer.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/params.hpp"
#include "update/reexec.hpp"
#include "update/staged_binary.hpp"

#include <boost/asio/this_coro.hpp>
#include <fmt/format.h>

namespace bellhop::agent::update {
namespace {

class Updater {
 public:
  explicit Updater(const Dependencies& dependencies) : dependencies_(dependencies) {}

  asio::awaitable<void> serve(const methods::UpdateParams& params, Stream& call) {
    if (!Sha256::parse(params.sha256)) reject_param("sha256", "must be 64 digits of hex");
    if (params.size == 0 || params.size > methods::max_update_bytes) {
      reject_param("size", "must be from 1 byte to 1 GiB");
    }
    if (is_under_way_ || dependencies_.lifecycle.replacement())
      throw Error(Errc::busy, "another update is under way");
    require_thawed();
    call.accept_input("data");

    is_under_way_ = true;
    std::string program;
    std::exception_ptr failure;
    try {
      co_await receive(params, call);
      program = co_await try_and_install();
    } catch (...) {
      failure = std::current_exception();
    }
    if (staged_binary_) {  // Otherwise there may be no thread to ask.
      co_await asio::this_coro::throw_if_cancelled(false);
      auto clearing = worker_.run_cleanup([this] { staged_binary_.reset(); });
      co_await std::move(clearing);
    }

    is_under_way_ = false;
    if (failure) {
      dependencies_.launcher.hold_for_update(false);
      std::rethrow_exception(failure);
    }
    // Even if the caller has gone, so that what runs is what is on the disk.
    dependencies_.lifecycle.replace(std::move(program));
  }

 private:
  /// The next agent would not know when to thaw them.
  void require_thawed() const {
    if (dependencies_.freezer.is_frozen()) throw Error(Errc::busy, "the file systems are frozen");
  }

  asio::awaitable<void> receive(const methods::UpdateParams& params, Stream& call) {
    std::optional<Chunk> chunk;
    const auto begin = [&] { staged_binary_.emplace(params); };
    const auto add = [&] { staged_binary_->add(chunk->bytes); };
    co_await worker_.run(begin);
    for (;;) {
      chunk = co_await call.read();
      if (!chunk) co_return;
      co_await worker_.run(add);
    }
  }

  asio::awaitable<std::string> try_and_install() {
    const auto stage = [this] { return staged_binary_->stage(); };
    const auto install = [this] { return staged_binary_->install(); };
    std::string staged = co_await worker_.run(stage);
    require_thawed();
    dependencies_.launcher.hold_for_update(true);
    co_await dependencies_.reexec.run_trial(std::move(staged));
    co_return co_await worker_.run(install);
  }

  Dependencies dependencies_;
  Workers worker_{"updates", 1};
  std::optional<StagedBinary> staged_binary_;
  bool is_under_way_ = false;
};

}  // namespace

void add_methods(Registry& registry, const Dependencies& dependencies) {
  registry.add(methods::update, [updater = std::make_shared<Updater>(dependencies)](
                                    const methods::UpdateParams& params, Stream& call) {
    return updater->serve(params, call);
  });
}

}  // namespace bellhop::agent::update
