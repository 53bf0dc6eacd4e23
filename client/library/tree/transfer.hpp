#pragma once

#include "library/shared_deadline.hpp"
#include "library/tree/manifest.hpp"
#include "library/tree/task_pool.hpp"

#include <bellhop/agent.hpp>

namespace bellhop::tree {

/// The base class of a push and a pull, with the steps that they share. It blocks on the host's
/// files, so it runs on its own thread.
class Transfer {
 public:
  using OnProgress = std::function<void(const TransferProgress&)>;

  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  virtual ~Transfer() = default;

  /// `on_progress` hears of progress now and then, and at the end.
  TransferReport run(OnProgress on_progress);

  /// Any thread may call it.
  void abort() { tasks_.abort(); }

 protected:
  Transfer(Agent agent, std::string source, std::string destination,
           const TransferOptions& options);

  /// The entry of the top of the source, with links followed.
  virtual FileEntry describe_source() = 0;
  virtual bool is_directory(const std::string& destination) = 0;

  /// Adds all that a directory holds to the manifest.
  virtual asio::awaitable<void> count(Item& directory) = 0;

  /// Each is called once for an item, unless it fails with `busy`. A directory is made so that its
  /// owner can fill it, and gets its mode and time when it is sealed.
  virtual asio::awaitable<void> make_directory(Item& directory) = 0;
  virtual asio::awaitable<void> copy_file(Item& file) = 0;
  virtual asio::awaitable<void> copy_link(Item& link) = 0;
  virtual asio::awaitable<void> finish_directory(Item& directory) = 0;

  /// One that was there already may be another user's, and then cannot be sealed.
  static bool stays_as_it_is(const Item& directory, const Error& error) {
    return directory.was_there && error.errc() == Errc::permission_denied;
  }

  /// `options`, with the user and what is left of the deadline.
  template <class Options>
  Options for_call(Options options = Options()) const {
    if (user_) options.user(*user_);
    if (const auto left = deadline_.next_call().values().deadline) options.deadline(*left);
    return options;
  }

  /// Call it after each step that took time.
  void note_progress();

  const Agent& agent() const { return agent_; }
  TaskPool& tasks() { return tasks_; }
  Manifest& manifest() { return manifest_; }
  const std::optional<std::string>& sha256() const { return sha256_; }

  /// Where the top goes. It ends in `/.` where a tree is merged into a directory.
  const std::string& destination() const { return destination_; }
  bool goes_where_named() const { return goes_where_named_; }

 private:
  using Step = asio::awaitable<void> (Transfer::*)(Item&);

  void plan();
  void copy();
  void for_each(const Items& items, std::size_t width, Step step);

  Agent agent_;
  std::string destination_;
  bool goes_where_named_ = true;
  bool merges_ = false;
  std::optional<std::string> user_;
  std::optional<std::string> sha256_;
  SharedDeadline deadline_;
  Manifest manifest_;
  OnProgress on_progress_;
  Time next_progress_;
  TaskPool tasks_;
};

std::unique_ptr<Transfer> make_push(Agent agent, std::string local, std::string remote,
                                    const TransferOptions& options);
std::unique_ptr<Transfer> make_pull(Agent agent, std::string remote, std::string local,
                                    TransferOptions options);

}  // namespace bellhop::tree
