#pragma once

#include "machine/identity.hpp"

#include <bellhop/methods/machine.hpp>
#include <bellhop/server.hpp>

namespace bellhop::agent::machine {

/// The handler of `machine.restored`.
///
/// It checks every param before it changes anything, and never suspends, so no other call sees a
/// clone that is half made.
class Restorer {
 public:
  /// A machine's PID 1 is never restarted, and so has no need to save an identity.
  Restorer(Server& server, Identity& identity, bool saves_identity)
      : server_(server),
        identity_(identity),
        saves_identity_(saves_identity),
        unsaved_(saves_identity && identity != Identity()) {}

  void operator()(const methods::RestoredParams& params, Call& call);

 private:
  Identity identity_after(const methods::RestoredParams& params) const;
  void apply_identity(Identity identity, const Call& call);

  Server& server_;
  Identity& identity_;
  bool saves_identity_;
  bool unsaved_;  // Or possibly so: the agent before an update may have failed to save it.
};

}  // namespace bellhop::agent::machine
