#include "rpc/client/client_core.hpp"

#include <boost/asio/execution_context.hpp>
#include <boost/asio/system_executor.hpp>

#include <unordered_map>

namespace bellhop::rpc {

/// Knows every client of one execution context, to tell them of its shutdown.
class ClientCore::ShutdownService : public asio::execution_context::service {
 public:
  using key_type = ShutdownService;
  // NOLINTNEXTLINE(*-global-variables,*-static-initialization,cert-err58-cpp)
  static inline asio::execution_context::id id;

  explicit ShutdownService(asio::execution_context& context) : service(context) {}

  void add(const std::shared_ptr<ClientCore>& core) {
    const std::scoped_lock lock(mutex_);
    cores_.emplace(core.get(), core);
  }

  void remove(ClientCore* core) {
    const std::scoped_lock lock(mutex_);
    cores_.erase(core);
  }

 private:
  void shutdown() override {
    std::unique_lock lock(mutex_);
    const auto cores = std::exchange(cores_, {});
    lock.unlock();
    // NOLINTNEXTLINE(*-iteration-order): any order will do.
    for (const auto& [key, core] : cores) core->on_shutdown();
  }

  std::mutex mutex_;
  std::unordered_map<ClientCore*, std::shared_ptr<ClientCore>> cores_;
};

std::shared_ptr<ClientCore> ClientCore::create(const asio::any_io_executor& executor,
                                               Connector::Target target,
                                               const detail::ConnectValues& options) {
  const auto core = std::make_shared<ClientCore>();
  const bool has_transport = std::holds_alternative<Transport>(target);
  core->executor_ = executor;
  core->interceptors_ = options.interceptors;
  core->connector_ =
      std::make_shared<Connector>(Strand::over(executor), std::move(target), options);
  // Services shut down in reverse order, so this one goes while the strand's and timer's still
  // work.
  core->service_ =
      &asio::use_service<ShutdownService>(asio::query(executor, asio::execution::context));
  core->service_->add(core);
  // The server's timeouts are already running, and a transport cannot be opened again.
  if (has_transport) core->post([](Connector& connector) { connector.use_transport(); });
  return {core.get(), [core](ClientCore*) { core->release(); }};
}

asio::any_io_executor ClientCore::executor() const {
  const std::scoped_lock lock(mutex_);
  if (connector_) return executor_;
  return asio::system_executor();
}

std::uint64_t ClientCore::bytes_transferred() const {
  const std::scoped_lock lock(mutex_);
  return connector_ ? connector_->bytes_transferred() : 0;
}

void ClientCore::release() {
  const std::scoped_lock lock(mutex_);
  if (!connector_) return;
  const Strand strand = connector_->strand();
  strand.post([connector = std::move(connector_)] {
    connector->close(Error(Errc::closed, "the client's last handle was dropped"));
  });
  executor_ = nullptr;
  service_->remove(this);
}

void ClientCore::on_shutdown() {
  std::unique_lock lock(mutex_);
  const auto connector = std::move(connector_);
  executor_ = nullptr;
  lock.unlock();
  if (connector) connector->close(Error(Errc::closed, "the client's context has shut down"));
}

}  // namespace bellhop::rpc
