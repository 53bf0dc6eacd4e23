#pragma once

#include "methods/fs.hpp"
#include "os/atomic_file.hpp"
#include "os/content_hash.hpp"
#include "os/workers.hpp"
#include "support/content_check.hpp"
#include "support/time.hpp"

#include <boost/asio/steady_timer.hpp>

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

namespace bellhop::agent::fs {

/// What has arrived of one upload, perhaps in several calls.
struct PartialUpload {
  std::uint64_t size() const { return check->bytes_seen(); }

  std::optional<AtomicFile> file;
  std::optional<ContentCheck> check;
  std::optional<ContentHash> hash;  ///< Of the first `hashed_bytes` of the file.
  std::uint64_t hashed_bytes = 0;
  std::optional<methods::WriteResult> result;  ///< Once the file is in place.
};

/// Keeps the uploads that have an `upload_id` for a short while after their connection has ended,
/// so that a later call can go on with one. Use it on the event loop.
class PartialUploads {
  struct Shared;

 public:
  /// One call's use of an upload. A later call may take the upload over at any time, since the
  /// agent may not yet know that the earlier one's connection is dead.
  class Claim {
   public:
    Claim(Claim&&) = default;
    Claim& operator=(Claim&&) = default;

    /// After a failure this closes the file, so let it run on a worker thread.
    ~Claim();

    /// Hold it while using `upload`. Throws `busy` if a later call has taken over.
    std::unique_lock<std::mutex> lock() const;
    PartialUpload& upload() const;

   private:
    friend PartialUploads;
    explicit Claim(std::shared_ptr<Shared> shared);

    std::shared_ptr<Shared> shared_;
    std::uint64_t number_;
    bool closes_file_ = false;
  };

  /// How a call has ended.
  enum class Ending : std::uint8_t { finished, interrupted, failed };

  explicit PartialUploads(const asio::any_io_executor& executor) : timer_(executor) {}

  /// Gives the upload that `params` go on with, or else a new one.
  Claim claim(const methods::UploadParams& params);

  /// Call it when the call of `claim` has ended. An upload that has failed is forgotten.
  void release(Claim& claim, Ending ending);

  /// Closes the files that wait, since the agent is about to stop. `is_closing` until that is done.
  void drop_all();
  bool is_closing() const { return closing_ > 0; }

 private:
  struct Shared {
    /// Also if a call whose connection is dead still has a claim.
    void close_file();

    std::mutex mutex;
    std::atomic<std::uint64_t> latest_claim = 0;
    PartialUpload upload;
  };

  struct Entry {
    methods::UploadParams params;  // Only those that say which upload it is.
    std::shared_ptr<Shared> shared;
    Time expires = never;  // Never while a call has it.
    bool is_finished = false;

    /// Another upload to its path has begun, perhaps before its own call was seen to end.
    bool is_superseded = false;
  };

  void drop_expired();

  std::list<Entry> entries_;
  std::size_t closing_ = 0;
  asio::steady_timer timer_;
  Workers closer_{"closing uploads", 1};
};

}  // namespace bellhop::agent::fs
