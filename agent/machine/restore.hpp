#pragma once

#include "machine/freezer.hpp"
#include "machine/identity.hpp"
#include "machine/network_config.hpp"
#include "runtime/warnings.hpp"

#include <bellhop/methods/machine.hpp>
#include <bellhop/server.hpp>

namespace bellhop::agent::machine {

/// The handler of `machine.restored`. It checks every param before it changes anything.
class Restorer {
 public:
  /// A machine's PID 1 is never restarted, and so has no need to save an identity.
  Restorer(Server& server, Identity& identity, Freezer& freezer, Warnings& warnings,
           bool saves_identity)
      : server_(server),
        identity_(identity),
        freezer_(freezer),
        warnings_(warnings),
        saves_identity_(saves_identity),
        unsaved_(saves_identity && identity != Identity()) {}

  asio::awaitable<void> serve(methods::RestoredParams params, Call& call);

 private:
  Identity identity_after(const methods::RestoredParams& params) const;
  void apply_identity(Identity identity, const Call& call);
  void save_if_changed();
  asio::awaitable<void> renew_network_and_files(const NetworkConfig& network,
                                                bool has_new_hostname);

  Server& server_;
  Identity& identity_;
  Freezer& freezer_;
  Warnings& warnings_;
  bool saves_identity_;
  bool unsaved_;  // Or possibly so: the agent before an update may have failed to save it.
  Workers worker_{"restores", 1};
};

}  // namespace bellhop::agent::machine
