#include "runtime/own_path.hpp"

#include "os/file.hpp"
#include "runtime/procfs.hpp"

namespace bellhop::agent {

std::string own_binary_path() {
  constexpr const char* link = "/proc/self/exe";
  std::string path = read_proc_link(link);

  // The kernel still gives the path that the binary had before the root was switched.
  std::string in_initramfs = initramfs_path + path;
  struct stat running{};
  struct stat named{};
  const bool is_in_initramfs = ::getpid() == 1 && ::stat(link, &running) == 0 &&
                               ::stat(in_initramfs.c_str(), &named) == 0 &&
                               is_same_file(running, named);
  return is_in_initramfs ? std::move(in_initramfs) : std::move(path);
}

}  // namespace bellhop::agent
