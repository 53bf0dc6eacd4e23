#pragma once

// All that a host service or a server of its own needs. An agent of its own takes agent_main.hpp.

#include <bellhop/agent.hpp>
#include <bellhop/custom_protocol.hpp>
#include <bellhop/local_client.hpp>
#include <bellhop/sandbox.hpp>
#include <bellhop/server.hpp>
#include <bellhop/server_info.hpp>
#include <bellhop/version.hpp>
