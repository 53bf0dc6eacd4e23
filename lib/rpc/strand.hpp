#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>

#include <optional>
#include <variant>

namespace bellhop::rpc {

/// A strand that keeps its concrete type, so that running work on it does not allocate.
///
/// Inside an `any_io_executor`, a strand is copied to the heap for each property that is asked of
/// it, and that would cost more than all the rest of a call.
class Strand {
 public:
  /// Makes a new strand over `executor`.
  static Strand over(const asio::any_io_executor& executor) {
    if (const auto* loop = executor.target<Loop>()) return Strand(asio::make_strand(*loop));
    return Strand(asio::make_strand(executor));
  }

  /// The strand that `executor` holds, if it is of a kind that `over` makes.
  static std::optional<Strand> inside(const asio::any_io_executor& executor) {
    if (const auto* strand = executor.target<OverLoop>()) return Strand(*strand);
    if (const auto* strand = executor.target<OverAny>()) return Strand(*strand);
    return std::nullopt;
  }

  asio::any_io_executor executor() const {
    return std::visit([](const auto& own) -> asio::any_io_executor { return own; }, strand_);
  }

  asio::any_io_executor inner_executor() const {
    return std::visit(
        [](const auto& own) -> asio::any_io_executor { return own.get_inner_executor(); }, strand_);
  }

  /// Whether this thread is known to be running its context, which therefore cannot end meanwhile.
  bool runs_in_this_thread() const {
    const auto* own = std::get_if<OverLoop>(&strand_);
    return own != nullptr && own->get_inner_executor().running_in_this_thread();
  }

  template <class Job>
  void post(Job job) const {
    std::visit([&](const auto& own) { asio::post(own, std::move(job)); }, strand_);
  }

  /// Runs `job` at once, if the strand is free and this thread is one of its own. Unlike Asio's
  /// `dispatch`, it never runs one job inside another, or ahead of one that waits.
  template <class Job>
  void enter(Job job) const {
    std::visit(
        [&](const auto& own) {
          if (own.running_in_this_thread()) {
            asio::post(own, std::move(job));
          } else {
            own.execute(std::move(job));
          }
        },
        strand_);
  }

 private:
  using Loop = asio::io_context::executor_type;
  using OverLoop = asio::strand<Loop>;
  using OverAny = asio::strand<asio::any_io_executor>;

  explicit Strand(std::variant<OverLoop, OverAny> strand) : strand_(std::move(strand)) {}

  std::variant<OverLoop, OverAny> strand_;
};

}  // namespace bellhop::rpc
