#include "rpc/stream_link.hpp"

#include "support/wake_timer.hpp"

#include <boost/asio/post.hpp>

#include <vector>

namespace bellhop::rpc {
namespace {

using boost::system::error_code;

/// A link that uses only `async_read_some` and `async_write_some`. Its pending operations keep it
/// alive.
class StreamLink final : public Link, public std::enable_shared_from_this<StreamLink> {
 public:
  StreamLink(std::shared_ptr<Connection> connection, const asio::any_io_executor& executor,
             std::unique_ptr<detail::AnyStream> stream)
      : connection_(std::move(connection)),
        executor_(executor),
        stream_(std::move(stream)),
        timer_(executor) {}
  StreamLink(const StreamLink&) = delete;
  StreamLink& operator=(const StreamLink&) = delete;
  ~StreamLink() override { connection_->detach(); }

  void start() {
    connection_->attach(*this);
    resume_reading();
  }

  Time now() const override { return Clock::now(); }

  void flush() override {
    if (std::exchange(is_flush_posted_, true)) return;
    asio::post(executor_, std::bind_front(then(&StreamLink::on_flush), error_code(), 0));
  }

  void write_now() override {
    if (has_pending_write_ || !is_open_ || write_error_ || connection_->send_queue().empty()) {
      return;
    }
    has_pending_write_ = true;
    buffers_.clear();
    for (const std::string_view piece : connection_->output()) {
      buffers_.push_back(asio::buffer(piece));
    }
    stream_->write_some(buffers_, then(&StreamLink::on_write));
  }

  void resume_reading() override {
    if (is_reading_ || !is_open_) return;
    if (!connection_->wants_input()) {
      // While reading is paused, nothing else may be pending to keep this object alive.
      wake_by(now() + max_wait_time);
      return;
    }
    is_reading_ = true;
    const std::span<char> space = connection_->input_space();
    stream_->read_some(asio::buffer(space.data(), space.size()), then(&StreamLink::on_read));
  }

  void wake_by(Time time) override {
    timer_.wake_by(time, [this] {
      return [handler = then(&StreamLink::on_timer)](error_code error) { handler(error, 0); };
    });
  }

  void close() override {
    is_open_ = false;
    timer_.cancel();
    try {
      stream_->close();
    } catch (const std::exception&) {  // NOLINT(*-empty-catch): the connection is over anyway.
    }
  }

 private:
  /// A completion handler that runs `step`, unless the link has closed meanwhile.
  detail::AnyStream::Handler then(void (StreamLink::*step)(error_code, std::size_t)) {
    const auto handler = [self = shared_from_this(), step](error_code error, std::size_t count) {
      if (self->is_open_) run_guarded(*self->connection_, [&] { (*self.*step)(error, count); });
    };
    return {asio::executor_arg, executor_, handler};
  }

  void on_read(error_code error, std::size_t count) {
    is_reading_ = false;
    if (count > 0) connection_->on_input(count);
    if (error) {
      lose(error);
      return;
    }
    resume_reading();
    if (write_error_ && !is_reading_) lose(write_error_);
  }

  void on_flush(error_code /*none*/, std::size_t /*none*/) {
    is_flush_posted_ = false;
    write_now();
  }

  void on_write(error_code error, std::size_t count) {
    has_pending_write_ = false;
    write_error_ = error;
    if (count > 0) connection_->on_output(count);
    if (!error) {
      write_now();
      return;
    }

    // A peer that hung up may have said why, so a pending read gets a moment to find that.
    give_up_at_ = is_reading_ ? now() + Duration(100) : now();
    wake_by(give_up_at_);
  }

  void on_timer(error_code error, std::size_t /*none*/) {
    if (error) return;
    timer_.on_fired();
    if (now() >= give_up_at_) {
      lose(write_error_);
      return;
    }
    wake_by(give_up_at_);
    connection_->on_timer();
    resume_reading();
  }

  void lose(error_code error) {
    const bool hung_up = error == asio::error::eof || error == asio::error::broken_pipe;
    if (is_open_) connection_->on_lost(hung_up ? "the other side hung up" : error.message());
  }

  std::shared_ptr<Connection> connection_;
  asio::any_io_executor executor_;
  std::unique_ptr<detail::AnyStream> stream_;
  WakeTimer timer_;
  std::vector<asio::const_buffer> buffers_;
  error_code write_error_;
  Time give_up_at_ = never;
  bool is_open_ = true;
  bool is_reading_ = false;
  bool has_pending_write_ = false;
  bool is_flush_posted_ = false;
};

}  // namespace

void run_on_stream(std::shared_ptr<Connection> connection, const asio::any_io_executor& executor,
                   std::unique_ptr<detail::AnyStream> stream) {
  Connection& running = *connection;
  const auto link =
      std::make_shared<StreamLink>(std::move(connection), executor, std::move(stream));
  run_guarded(running, [&] { link->start(); });
}

}  // namespace bellhop::rpc
