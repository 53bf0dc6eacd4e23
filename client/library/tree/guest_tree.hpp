#pragma once

#include "library/reconnector.hpp"
#include "library/tree/file_tree.hpp"
#include "library/tree/task_pool.hpp"

#include <bellhop/agent.hpp>

#include <map>
#include <span>

namespace bellhop::tree {

/// The guest's side of a transfer. Each step is safe to repeat, and is repeated if the agent is
/// busy or the connection is reset.
class GuestTree final : public FileTree {
 public:
  GuestTree(Role role, methods::XattrSet xattrs, Agent agent, const detail::FileValues& common,
            TaskPool& tasks);

  const Agent& agent() const { return agent_; }
  const std::optional<std::string>& user() const { return user_; }
  const SharedDeadline& deadline() const { return deadline_; }
  std::string path_of(const Item& item) const;

  /// Awaits `attempt()` again after each `busy` and each reset.
  template <class Attempt>
  auto retry(Attempt attempt) {
    return reconnector_.run([this, attempt = std::move(attempt)] {
      return tasks_.retry_while_busy(std::cref(attempt));
    });
  }

  void note_progress() { reconnector_.note_progress(); }

  /// `options`, with the user and what is left of the deadline.
  template <class Options>
  Options for_call(Options options = Options()) const {
    if (user_) options.user(*user_);
    if (const auto left = deadline_.next_call().values().deadline) options.deadline(*left);
    return options;
  }

  /// Throws `unsupported` if the agent is too old to copy a tree.
  asio::awaitable<void> check_agent();

  /// Gets the start of as many of these directories as one call gives, for `list` to use. It does
  /// nothing if it already has the first. A call for each would take most of an update's time.
  asio::awaitable<void> fetch_first_pages(std::span<Item* const> directories);
  void forget_first_page(const Item& directory) { first_pages_.erase(&directory); }

  asio::awaitable<Found> look_up(std::string path, bool follow) override;
  asio::awaitable<void> list(const Item& directory, const OnPage& on_page) override;
  asio::awaitable<std::string> hash(const Item& file, Extent range,
                                    const std::string& key) override;
  asio::awaitable<void> check_readable(const Item& file) override;
  asio::awaitable<void> make_directories(std::string path) override;
  asio::awaitable<std::optional<std::uint32_t>> make_directory(const Item& directory) override;
  asio::awaitable<void> make_symlink(const Item& link) override;
  asio::awaitable<void> make_hard_link(const Item& link) override;
  asio::awaitable<void> make_special_file(const Item& special) override;
  asio::awaitable<methods::Refusals> set_metadata(const Item& item,
                                                  methods::SetParams change) override;
  asio::awaitable<void> remove(const Item& item) override;

 private:
  template <class Params, class Result>
  asio::awaitable<Result> call(const Method<Params, Result>& method, Params params);

  Role role_;
  methods::XattrSet xattrs_;
  Agent agent_;
  std::optional<std::string> user_;
  SharedDeadline deadline_;
  TaskPool& tasks_;
  Reconnector reconnector_;
  std::map<const Item*, methods::ListResult> first_pages_;
};

}  // namespace bellhop::tree
