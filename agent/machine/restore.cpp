#include "machine/restore.hpp"

#include "machine/etc_files.hpp"
#include "machine/network.hpp"
#include "methods/machine.hpp"
#include "os/fd.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"
#include "support/encoding.hpp"

#include <boost/asio/this_coro.hpp>

#include <fcntl.h>
#include <linux/random.h>
#include <sys/ioctl.h>

#include <climits>
#include <ctime>
#include <functional>

namespace bellhop::agent::machine {
namespace {

constexpr std::size_t max_instance = 255;
constexpr std::size_t max_keys = 1024;

std::string decode_entropy(const std::string& base64) {
  auto bytes = from_base64(base64);
  if (!bytes) reject_param("entropy", "is not valid base64");
  if (bytes->size() < methods::min_entropy_bytes) {
    reject_param("entropy", fmt::format("has {} bytes, and needs at least {}", bytes->size(),
                                        methods::min_entropy_bytes));
  }
  return std::move(*bytes);
}

std::vector<PublicKey> decode_keys(const std::vector<std::string>& words) {
  if (words.empty() || words.size() > max_keys) {
    reject_param("authorized_keys", fmt::format("must hold 1 to {} keys", max_keys));
  }
  std::vector<PublicKey> keys;
  for (const std::string& word : words) {
    try {
      keys.push_back(PublicKey::parse(word));
    } catch (const Error& error) {
      reject_param("authorized_keys",
                   fmt::format("is wrong at index {}: {}", keys.size(), error.message()));
    }
  }
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  return keys;
}

void set_clock(std::int64_t time_ns) {
  const timespec time{time_ns / std::nano::den, time_ns % std::nano::den};
  if (::clock_settime(CLOCK_REALTIME, &time) == 0) return;
  // Such as a time before the machine booted, which is what a count of seconds looks like.
  if (errno == EINVAL)
    reject_param("time_ns", "is not a time in nanoseconds that the kernel takes");
  throw_errno("set the clock");
}

/// Writing to the device would credit nothing, and the generator would go on from the state that
/// every clone shares until its next reseed was due.
void reseed(std::string_view entropy) {
  const Fd device(checked(::open("/dev/urandom", O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
                          "open /dev/urandom"));
  struct {  // `rand_pool_info`, with room for its bytes.
    int bits;
    int size;
    std::array<char, 4096> bytes;
  } input{};
  while (!entropy.empty()) {
    const std::size_t size = entropy.copy(input.bytes.data(), input.bytes.size());
    entropy.remove_prefix(size);
    input.size = static_cast<int>(size);
    input.bits = input.size * CHAR_BIT;
    checked(::ioctl(device.get(), RNDADDENTROPY, &input), "add entropy");
  }
  checked(::ioctl(device.get(), RNDRESEEDCRNG), "reseed the kernel's generator");
}

}  // namespace

asio::awaitable<void> Restorer::serve(methods::RestoredParams params, Call& call) {
  const std::string entropy = decode_entropy(params.entropy);
  check_name(params.hostname, HOST_NAME_MAX, "hostname");
  Identity identity = identity_after(params);
  const std::vector<std::string> none;
  const NetworkConfig network =
      parse_network_config(params.ip.value_or(none), params.gateway.value_or(none),
                           params.dns.value_or(none), params.mac);
  require_card_for(network);

  // These steps never suspend, so no other call sees only a part of them.
  set_clock(params.time_ns);  // First, since only the kernel can check it.
  reseed(entropy);
  if (const auto& name = params.hostname) {
    checked(::sethostname(name->data(), name->size()), "set the hostname");
  }
  if (identity != identity_) apply_identity(std::move(identity), call);

  // The rest can block or fail. It comes last, so that a full disk cannot keep the old keys in
  // force.
  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  co_await renew_network_and_files(network, params.hostname.has_value());
}

/// Runs every step even after one has failed, so that the clone keeps as little of the snapshot as
/// it can. It throws the first failure of a step that the caller asked for; others are warnings.
asio::awaitable<void> Restorer::renew_network_and_files(const NetworkConfig& network,
                                                        bool has_new_hostname) {
  try {
    co_await freezer_.thaw_clone();
  } catch (const Error& error) {
    warnings_.add("after a restore: " + error.message());
  }
  std::exception_ptr failure_to_save;
  try {
    save_if_changed();
  } catch (const Error&) {
    failure_to_save = std::current_exception();
  }

  struct Step {
    std::function<void()> run;
    bool was_asked_for = false;
  };
  // The card comes first, since it does not wait for a disk.
  std::vector<Step> steps;
  if (network.needs_card()) steps.push_back({[&network] { configure_card(network); }, true});
  steps.push_back({flush_neighbours});
  steps.push_back({renew_machine_id});
  if (has_new_hostname) steps.push_back({make_hostname_resolve});
  if (!network.name_servers.empty()) {
    steps.push_back({[&network] { set_name_servers(network.name_servers); }, true});
  }
  std::exception_ptr failure;
  for (const Step& step : steps) {
    try {
      co_await worker_.run(step.run);
    } catch (const Error& error) {
      if (step.was_asked_for && !failure) {
        failure = std::current_exception();
      } else {
        warnings_.add("after a restore: " + error.message());
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
  // Last, since its message says that all else is set.
  if (failure_to_save) std::rethrow_exception(failure_to_save);
}

Identity Restorer::identity_after(const methods::RestoredParams& params) const {
  check_name(params.instance, max_instance, "instance");
  return {params.instance ? params.instance : identity_.instance,
          params.authorized_keys ? decode_keys(*params.authorized_keys) : identity_.keys};
}

void Restorer::apply_identity(Identity identity, const Call& call) {
  // A repeat has the same keys, and so spares the peers that have proved them since.
  if (identity.keys != identity_.keys) server_.replace_keys(identity.keys, call);
  if (identity.instance) server_.set_instance(*identity.instance);
  identity_ = std::move(identity);
  unsaved_ = saves_identity_;
}

void Restorer::save_if_changed() {
  try {
    if (unsaved_) save_identity(identity_);
  } catch (const Error& error) {
    throw Error(error.errc(), "all is set, but would not outlast a restart: " + error.message())
        .with_errno_name(error.errno_name());
  }
  unsaved_ = false;
}

}  // namespace bellhop::agent::machine
