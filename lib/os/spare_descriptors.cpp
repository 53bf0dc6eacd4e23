#include "os/spare_descriptors.hpp"

#include <sys/eventfd.h>

namespace bellhop {

void SpareDescriptors::lend(const std::function<void()>& work) {
  for (Fd& spare : held_) spare = Fd();
  work();
  restock();
}

void SpareDescriptors::restock() {
  for (Fd& spare : held_) {
    if (!spare) spare = Fd(::eventfd(0, EFD_CLOEXEC));
  }
}

}  // namespace bellhop
