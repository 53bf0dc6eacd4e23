#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The files in /etc that differ from one machine to the next. Writing one can block.

namespace bellhop::agent::machine {

std::string hostname();

/// The text of an /etc/hosts in which `localhost` and `hostname` resolve. The lines that it adds
/// are marked, and replace those that an earlier call added.
std::string with_own_hosts(std::string_view hosts, std::string_view hostname);

/// Applies that to /etc/hosts, with the present hostname.
void make_hostname_resolve();

/// Replaces the servers in /etc/resolv.conf, and keeps its other lines. With none, it does nothing.
void set_name_servers(const std::vector<std::string>& addresses);

/// Gives the machine a new random id, if the image has a file for one.
void renew_machine_id();

}  // namespace bellhop::agent::machine
