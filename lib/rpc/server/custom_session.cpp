#include "rpc/server/custom_session.hpp"

#include <boost/asio/co_spawn.hpp>

namespace bellhop::rpc {
namespace {

Error connection_lost() { return {Errc::cancelled, "the connection was lost"}; }

/// Its frame keeps `serve` alive, since a lambda's captures are not copied into its coroutine.
asio::awaitable<void> run_protocol(CustomProtocol serve,
                                   std::shared_ptr<CustomConnection> connection) {
  co_await serve(connection);
}

}  // namespace

CustomSession::CustomSession(ServerConnection& connection)
    : connection_(&connection),
      server_(connection.server()),
      calls_(std::make_shared<LocalConnection>(server_, connection.peer_state())),
      client_(calls_) {}

void CustomSession::start(CustomProtocol serve) {
  connection_->pause_reading();  // Until the first read.
  asio::co_spawn(server_->executor, run_protocol(std::move(serve), shared_from_this()),
                 [self = shared_from_this()](const std::exception_ptr& thrown) {
                   if (thrown) self->abort(Error::from(thrown).message());
                   self->has_returned_ = true;
                   self->stop_serving(connection_lost());
                   self->close_if_done();
                 });
}

ServerConnection& CustomSession::connection() const {
  if (connection_ == nullptr) throw connection_lost();
  return *connection_;
}

asio::awaitable<CustomConnection::Input> CustomSession::read_unframed(std::size_t count) {
  detail::require(count > 0 && count <= limits::max_data_bytes, "a read takes 1 byte to 256 KiB");
  return read(count);
}

asio::awaitable<CustomConnection::Input> CustomSession::read(std::size_t unframed_bytes) {
  return suspend<Input>([this, unframed_bytes](Completion<Input> done, auto /*slot*/) {
    if (read_error_ || reader_ || connection_ == nullptr) {
      done.fail(read_error_ ? read_error_
                            : std::make_exception_ptr(Error(Errc::busy, "a read is pending")));
      return;
    }
    reader_ = std::move(done);
    if (unframed_bytes > 0) connection_->framer().expect_unframed(unframed_bytes);
    ServerConnection& open = *connection_;
    run_guarded(open, [&] { open.check_backlog(); });
  });
}

void CustomSession::on_readable() {
  wire::Framer& framer = connection_->framer();
  try {
    if (reader_ &&
        connection_->next_frame(connection_->max_frame_bytes()) == Connection::Step::complete) {
      Input input;
      input.bytes = framer.take_frame(input.memory);
      reader_.succeed(std::move(input));
    }
  } catch (const Error& error) {
    stop_reading(error);
  }
  // With nothing buffered, it goes on reading, and so notices a hang-up at once.
  if (!reader_ && connection_->wants_input() && framer.has_input()) connection_->pause_reading();
}

void CustomSession::write(std::string bytes, std::function<void()> on_written) {
  if (connection_ != nullptr && !bytes.empty()) {
    connection_->send_raw(std::move(bytes), std::move(on_written));
  } else if (on_written) {
    on_written();
  }
}

asio::awaitable<void> CustomSession::wait_for_room() {
  if (connection().send_queue().has_room_for_raw() && writers_.empty()) co_return;

  const auto own = writers_.emplace(writers_.end());
  std::exception_ptr failure;
  try {
    do {
      co_await own->wait();
    } while (!connection().send_queue().has_room_for_raw());
  } catch (...) {
    failure = std::current_exception();
  }
  writers_.erase(own);
  if (!writers_.empty()) writers_.front().notify();
  if (failure) std::rethrow_exception(failure);
}

void CustomSession::allow_slow_reader(bool allow) {
  allows_slow_reader_ = allow;
  if (connection_ != nullptr) connection_->wake_by(next_timer());
}

Error CustomSession::params_too_heavy(std::size_t weight) const {
  return Admission(*server_).params_too_heavy(weight);
}

void CustomSession::begin_closing(const Error& reason) {
  if (is_closing_) return;
  connection().log_hang_up(LogLevel::warning, reason.message());
  stop_serving(Error(Errc::cancelled, "the caller broke the protocol"));
}

void CustomSession::abort(std::string_view reason) {
  if (connection_ != nullptr) connection_->abort(reason);
}

void CustomSession::stop_reading(const Error& error) {
  if (connection_ != nullptr) connection_->stop_reading();
  read_error_ = std::make_exception_ptr(error);
  reader_.fail(read_error_);
}

void CustomSession::stop_serving(const Error& error_for_calls) {
  if (std::exchange(is_closing_, true)) return;
  stop_reading(server_stopped());
  calls_->close(error_for_calls);
  allow_slow_reader(false);
}

void CustomSession::close_if_done() {
  if (has_returned_ && connection_ != nullptr && connection_->send_queue().empty()) {
    on_lost("this side hung up");
  }
}

void CustomSession::on_written() {
  if (!writers_.empty()) writers_.front().notify();
  close_if_done();
}

void CustomSession::on_lost(std::string_view reason) {
  if (connection_ == nullptr) return;
  std::exchange(connection_, nullptr)->disconnect(reason);
  is_closing_ = true;
  stop_reading(connection_lost());
  calls_->close(connection_lost());
  for (Wakeup& writer : writers_) writer.notify();
}

Time CustomSession::next_timer() const {
  return connection_ != nullptr ? connection_->next_timeout(activity()) : never;
}

ServerConnection::Activity CustomSession::activity() const {
  const ServerCallTable& table = calls_->table();
  return {.has_calls = !table.empty(),
          .last_active = std::max(
              {table.last_active(), connection_->last_input(), connection_->last_output()}),
          .allows_slow_reader = allows_slow_reader_ && !is_closing_};
}

}  // namespace bellhop::rpc
