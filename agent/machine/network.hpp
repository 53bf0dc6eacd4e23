#pragma once

#include "machine/network_config.hpp"

/// Sets up the guest's first network card.

namespace bellhop::agent::machine {

/// Throws `not_found` if `config` needs a card, and the guest has none.
void require_card_for(const NetworkConfig& config);

/// Sets the addresses, gateways and Ethernet address that `config` has. New addresses replace all
/// of the card's addresses and routes.
void configure_card(const NetworkConfig& config);

/// Forgets the Ethernet addresses that the kernel has learned, since a clone has other neighbours.
void flush_neighbours();

}  // namespace bellhop::agent::machine
