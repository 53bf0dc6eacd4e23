#include "support/sodium.hpp"

#include <bellhop/error.hpp>

#include <sodium/core.h>

namespace bellhop {

void start_sodium() {
  if (::sodium_init() < 0) throw Error(Errc::internal, "libsodium did not start");
}

}  // namespace bellhop
