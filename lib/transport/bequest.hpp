#pragma once

#include <boost/describe/class.hpp>

namespace bellhop::transport {

/// What the next program in this process needs, to go on with a listening socket as it is. An
/// agent hands it to one of any version as JSON, so these names may not change.
struct InheritedListener {
  int descriptor = -1;
  bool socket_activation = false;
  bool owns_file = false;
};
BOOST_DESCRIBE_STRUCT(InheritedListener, (), (descriptor, socket_activation, owns_file))

}  // namespace bellhop::transport
