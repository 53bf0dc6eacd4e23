#pragma once

#include "startup/options.hpp"

namespace bellhop::agent {

/// The sockets that the agent listens on.
struct Listeners {
  std::vector<Listener> open;
  bool auto_selected = false;  ///< There is one, at the standard address, for want of any other.
};

/// As `Listener::check`, with an error that names the agent's own flags.
void check_can_listen(const Address& address, const ListenOptions& access);

/// Adopts the sockets from systemd, and opens those at `addresses`. All or none, so that a failed
/// start has served nobody and leaves no socket behind.
///
/// Call it before the process keeps any descriptor, or one of those could pass for an inherited
/// one.
Listeners open_listeners(const std::vector<Address>& addresses, const ListenOptions& access);

/// Where an agent with these listeners keeps its journal. The next one at the same address looks
/// there, and agents at other addresses do not.
std::string journal_directory(const std::vector<Listener>& listeners);

Listeners inherit_listeners(const Handover& handover, const ListenOptions& access);

}  // namespace bellhop::agent
