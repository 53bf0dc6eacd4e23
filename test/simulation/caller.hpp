#pragma once

#include "harness/loop.hpp"
#include "simulation/connection.hpp"

namespace bellhop::test::simulation {

/// One random call to the `SampleMethods`, which checks all that it is told.
class Caller {
 public:
  /// `name` is its own. `max_bytes` bounds what it sends.
  Caller(Loop& loop, Connection& connection, Random& random, std::string name,
         std::size_t max_bytes);
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller() = default;

  /// A stream's next read and its next write, if it has none pending. Says whether there was one.
  bool proceed();
  void cancel();
  void cancel_read();

  /// Whether it has been told its end, and nothing is pending.
  bool is_done() const { return !ending_.empty() && pending_ == 0; }

  /// "ok", or the code of its error.
  const std::string& ending() const { return ending_; }
  const std::string& name() const { return name_; }

 private:
  enum class Input : std::uint8_t { idle, reading, ended };

  rpc::Request draw_request();
  void on_reply(const Reply& reply);
  void on_chunk(const std::optional<Chunk>& chunk);
  void read();
  void write();
  void end_with(std::string ending);
  void on_failure(const std::exception_ptr& thrown);

  template <class T, class Then>
  Completion<T> completion(Then then);

  Loop& loop_;
  Connection& connection_;
  Random& random_;
  std::string name_;
  std::string_view bytes_;
  std::shared_ptr<rpc::ClientCall> call_;

  int pending_ = 0;
  std::string ending_;
  bool was_cancelled_ = false;

  bool is_open_ = false;
  Input input_ = Input::idle;
  bool is_read_cancelled_ = false;
  bool is_writing_ = false;
  std::size_t sent_ = 0;
  std::size_t received_ = 0;
};

}  // namespace bellhop::test::simulation
