#pragma once

#include "rpc/client/connector.hpp"

#include <memory>
#include <mutex>

namespace bellhop::rpc {

/// The state that all handles of one client share. It passes work from any thread to the strand of
/// the client's `Connector`.
///
/// The connector holds Asio objects, which must be destroyed before their execution context. So
/// when the context shuts down, it destroys the connector, and handles that live on fail with
/// `closed`.
class ClientCore {
 public:
  /// The connector is closed when the last copy of the result is dropped.
  static std::shared_ptr<ClientCore> create(const asio::any_io_executor& executor,
                                            Connector::Target target,
                                            const detail::ConnectValues& options);

  /// Runs `job(Connector&)` on the strand, after every job posted before. The job is dropped if the
  /// context goes first.
  template <class Job>
  void post(Job job) {
    const std::scoped_lock lock(mutex_);
    if (!connector_) return;
    connector_->strand().post(bind(connector_, std::move(job)));
  }

  /// The same, but at once if it can be: see `Strand::enter`. The job may destroy this object.
  template <class Job>
  void enter(Job job) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Connector> connector = connector_;
    if (!connector) return;
    if (connector->strand().runs_in_this_thread()) {
      lock.unlock();
      connector->strand().enter(bind(connector, std::move(job)));
    } else {
      connector->strand().post(bind(connector, std::move(job)));
    }
  }

  /// The executor that it was made with, or the system's once that is gone.
  asio::any_io_executor executor() const;

  std::uint64_t bytes_transferred() const;
  const std::vector<ClientInterceptor>& interceptors() const { return interceptors_; }

 private:
  class ShutdownService;

  template <class Job>
  static auto bind(std::shared_ptr<Connector> connector, Job job) {
    return [connector = std::move(connector), job = std::move(job)]() mutable { job(*connector); };
  }

  void release();
  void on_shutdown();

  std::vector<ClientInterceptor> interceptors_;  // It never changes, so it needs no lock.
  mutable std::mutex mutex_;
  std::shared_ptr<Connector> connector_;
  asio::any_io_executor executor_;
  ShutdownService* service_ = nullptr;
};

}  // namespace bellhop::rpc
