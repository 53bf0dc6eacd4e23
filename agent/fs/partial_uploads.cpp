#include "fs/partial_uploads.hpp"

#include "runtime/params.hpp"

#include <boost/asio/co_spawn.hpp>

#include <algorithm>
#include <tuple>

namespace bellhop::agent::fs {
namespace {

/// Twice as long as a client dials by default.
constexpr std::chrono::minutes upload_life(1);
constexpr std::size_t max_waiting_uploads = 64;
constexpr std::size_t max_upload_id_bytes = 64;

bool is_same_upload(const methods::UploadParams& one, const methods::UploadParams& other) {
  return one.upload_id == other.upload_id && one.user == other.user && one.size == other.size &&
         one.sha256 == other.sha256 && one.hash_key == other.hash_key;
}

}  // namespace

void PartialUploads::Shared::close_file() {
  const std::scoped_lock lock(mutex);
  upload.file.reset();
}

PartialUploads::Claim::~Claim() {
  if (shared_ && closes_file_) shared_->close_file();
}

PartialUploads::Claim::Claim(std::shared_ptr<Shared> shared)
    : shared_(std::move(shared)), number_(++shared_->latest_claim) {}

std::unique_lock<std::mutex> PartialUploads::Claim::lock() const {
  std::unique_lock lock(shared_->mutex);
  if (number_ == shared_->latest_claim) return lock;
  throw Error(Errc::busy, "another call has taken this upload over");
}

PartialUpload& PartialUploads::Claim::upload() const { return shared_->upload; }

PartialUploads::Claim PartialUploads::claim(const methods::UploadParams& params) {
  check_name(params.upload_id, max_upload_id_bytes, "upload_id");
  if (params.upload_id && params.append == true) {
    reject_param("upload_id", "cannot go with `append`");
  }

  std::shared_ptr<Shared> found;
  for (Entry& entry : entries_) {
    if (entry.params.path != params.path) continue;
    entry.is_superseded = !is_same_upload(entry.params, params);
    if (!entry.is_superseded) {
      found = entry.shared;
      entry.expires = never;
    } else if (entry.expires != never) {
      entry.expires = Time();  // Its caller has started over, and may need its room on the disk.
    }
  }
  drop_expired();
  if (found) return Claim(std::move(found));

  auto shared = std::make_shared<Shared>();
  if (params.upload_id) {
    entries_.push_back({{.path = params.path,
                         .user = params.user,
                         .size = params.size,
                         .sha256 = params.sha256,
                         .upload_id = params.upload_id,
                         .hash_key = params.hash_key},
                        shared});
  }
  return Claim(std::move(shared));
}

void PartialUploads::release(Claim& claim, Ending ending) {
  const auto entry = std::ranges::find(entries_, claim.shared_, &Entry::shared);
  if (entry == entries_.end() || claim.number_ != entry->shared->latest_claim) return;
  if (ending == Ending::failed || (ending == Ending::interrupted && entry->is_superseded)) {
    claim.closes_file_ = true;
    entries_.erase(entry);
    return;
  }

  entry->expires = Clock::now() + upload_life;
  entry->is_finished = ending == Ending::finished;
  const auto is_waiting = [](const Entry& each) { return each.expires != never; };
  if (std::cmp_greater(std::ranges::count_if(entries_, is_waiting), max_waiting_uploads)) {
    // A finished one goes first, since its caller has most likely had the response.
    const auto order = [&](const Entry& each) {
      return std::tuple(!is_waiting(each), !each.is_finished, each.expires);
    };
    std::ranges::min_element(entries_, {}, order)->expires = Time();
  }
  drop_expired();
}

void PartialUploads::drop_all() {
  for (Entry& entry : entries_) {
    if (entry.expires != never) entry.expires = Time();
  }
  drop_expired();
}

void PartialUploads::drop_expired() {
  Time next = never;
  const Time now = Clock::now();
  for (Entry& entry : entries_) {
    if (entry.expires > now) {
      next = std::min(next, entry.expires);
    } else if (entry.is_finished) {
      entry.shared.reset();
    } else {
      ++closing_;
      const auto close = [shared = std::move(entry.shared)] { shared->close_file(); };
      asio::co_spawn(timer_.get_executor(), closer_.run_cleanup(close),
                     [this](const std::exception_ptr&) { --closing_; });
    }
  }
  entries_.remove_if([](const Entry& entry) { return !entry.shared; });

  timer_.cancel();
  if (next == never) return;
  timer_.expires_at(next);
  timer_.async_wait([this](boost::system::error_code error) {
    if (!error) drop_expired();
  });
}

}  // namespace bellhop::agent::fs
