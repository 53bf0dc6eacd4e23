#include "library/sandbox/host/tap.hpp"

#include "os/fd.hpp"
#include "os/posix.hpp"
#include "support/encoding.hpp"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sys/ioctl.h>

namespace bellhop::sandbox {

void require_tap(const std::string& name) {
  const bool is_name = name.size() < IFNAMSIZ && name.find('\0') == std::string::npos;
  if (is_name && ::if_nametoindex(name.c_str()) != 0) return;
  throw Error(
      Errc::not_found,
      fmt::format("there is no tap device \"{}\"; make one with: ip tuntap add NAME mode tap",
                  excerpt(name)))
      .with_field("tap");
}

void give_tap_to(const std::string& name, uid_t user) {
  const Fd tap(checked(::open("/dev/net/tun", O_RDWR | O_CLOEXEC), "open /dev/net/tun"));
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR;  // As Firecracker opens it.
  checked(::ioctl(tap.get(), TUNSETIFF, &request), "open the tap device", name);
  for (const unsigned long change : {TUNSETOWNER, TUNSETGROUP}) {
    checked(::ioctl(tap.get(), change, static_cast<unsigned long>(user)),
            "hand over the tap device", name);
  }
}

}  // namespace bellhop::sandbox
