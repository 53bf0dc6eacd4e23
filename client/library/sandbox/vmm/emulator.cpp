#include "library/sandbox/vmm/emulator.hpp"

#include "library/sandbox/host/programs.hpp"
#include "library/sandbox/state/layout.hpp"
#include "support/time.hpp"

#include <bellhop/error.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <thread>

namespace bellhop::sandbox {
namespace {

constexpr const char* vhost_socket = "vhost.sock";

/// x86-64-v2, which NumPy and the C library of some distributions require. Without RDRAND, the
/// guest would wait for entropy.
constexpr const char* emulated_processor = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand";

/// Each of these takes a noticeable part of an emulated boot: the search for a PCI bus, the set-up
/// of tracing, the parsing of BPF's types, a self-test, and the allocator's statistics.
constexpr const char* skipped_initcalls =
    "pci_arch_init,ftrace_check_for_weak_functions,init_blk_tracer,init_kprobe_trace,"
    "trace_eval_init,tracer_init_tracefs,bpf_key_sig_kfuncs_init,bpf_prog_test_run_init,"
    "bpf_rstat_kfunc_init,bpf_tcp_ca_kfunc_init,cubictcp_register,kfunc_init,crypto_kdf108_init,"
    "slab_sysfs_init";

std::uint64_t read_time_stamp_counter() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  throw Error(Errc::unsupported, "--vmm emulated needs an x86-64 host");
#endif
}

/// An emulated guest reads the host's counter. Left to measure its rate against an emulated timer,
/// the guest's kernel fails now and then, and hangs. Linux has no dependable way to ask for it.
std::uint64_t measure_counter_kilohertz() {
  struct Sample {
    std::uint64_t ticks = 0;
    Time time;
  };
  // Of several tries, the shortest is the one in which this thread was not interrupted.
  const auto take_sample = [] {
    Sample best;
    std::uint64_t shortest = UINT64_MAX;
    for (int tries = 0; tries < 20; ++tries) {
      const Sample sample{read_time_stamp_counter(), Clock::now()};
      const std::uint64_t spent = read_time_stamp_counter() - sample.ticks;
      if (spent < shortest) best = sample;
      shortest = std::min(shortest, spent);
    }
    return best;
  };
  const Sample first = take_sample();
  std::this_thread::sleep_for(Duration(10));
  const Sample last = take_sample();
  const std::chrono::duration<double, std::milli> elapsed = last.time - first.time;
  return static_cast<std::uint64_t>(static_cast<double>(last.ticks - first.ticks) /
                                    elapsed.count());
}

std::string emulated_kernel_words(const BootSettings& settings) {
  static const std::uint64_t kilohertz = measure_counter_kilohertz();
  return fmt::format(
      "reboot=t tsc=reliable tsc_early_khz={} no_timer_check mitigations=off init_on_alloc=0 "
      "noreplace-smp cryptomgr.notests initcall_blacklist={} {}",
      kilohertz, skipped_initcalls, settings.kernel_words);
}

}  // namespace

Emulator::Emulator()
    : qemu_(require_program("qemu-system-x86_64")),
      python_(require_program("python3")),
      device_(require_own_program("bellhop-vsock-device")) {
  read_time_stamp_counter();  // It throws on another processor.
}

MonitorSpec Emulator::command(const BootSettings& settings) const {
  MonitorSpec spec{.vmm = {qemu_.native(), "-nodefaults", "-no-user-config", "-no-reboot"},
                   .device = {python_.native(), "-I", "-S", device_.native(), vhost_socket,
                              fmt::format("../{}", layout::vsock_socket)}};
  const auto add = [&](const char* option, std::string value) {
    spec.vmm.insert(spec.vmm.end(), {option, std::move(value)});
  };
  const auto add_drive = [&](const char* name, const char* read_only) {
    add("-drive", fmt::format("if=none,id={0},file={0},format=raw,readonly={1}", name, read_only));
    add("-device", fmt::format("virtio-blk-device,drive={}", name));
  };

  // Debian's kernel finds virtio-mmio devices only through ACPI.
  add("-M", "microvm,acpi=on,pit=off,pic=off,rtc=on,memory-backend=ram");
  add("-accel", "tcg");
  add("-cpu", emulated_processor);
  add("-smp", std::to_string(settings.cpus));
  add("-m", std::to_string(settings.memory_mib));
  add("-object", fmt::format("memory-backend-memfd,id=ram,size={}M,share=on", settings.memory_mib));
  add("-display", "none");
  add("-serial", "file:/dev/stdout");
  add("-kernel", layout::kernel);
  add("-initrd", layout::initramfs);
  add("-append", emulated_kernel_words(settings));
  add("-global", "virtio-mmio.force-legacy=false");
  add("-chardev", fmt::format("socket,id=vhost,path={}", vhost_socket));
  add("-device", "vhost-user-vsock-device,chardev=vhost");
  add_drive(layout::image, settings.is_for_set_up ? "off" : "on");
  if (!settings.is_for_set_up) add_drive(layout::disk, "off");
  if (settings.tap) {
    add("-netdev", fmt::format("tap,id=tap,ifname={},script=no,downscript=no",
                               boost::replace_all_copy(*settings.tap, ",", ",,")));
    add("-device", "virtio-net-device,netdev=tap");
  }
  return spec;
}

}  // namespace bellhop::sandbox
