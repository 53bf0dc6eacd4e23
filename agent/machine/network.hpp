#pragma once

#include "machine/network_config.hpp"

/// Sets up the guest's first network card.

namespace bellhop::agent::machine {

/// Throws `not_found` if `config` needs a card, and the guest has none.
void require_card_for(const NetworkConfig& config);

/// New addresses replace all of the card's addresses and routes. It can block, since it writes
/// /etc/resolv.conf.
void configure_network(const NetworkConfig& config);

/// Forgets the Ethernet addresses that the kernel has learned, since a clone has other neighbours.
void flush_neighbours();

}  // namespace bellhop::agent::machine
