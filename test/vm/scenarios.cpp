#include "vm/scenarios.hpp"

#include "support/time.hpp"

namespace bellhop::test {

void make_ext4(const std::string& image, const std::string& size, const Words& options) {
  Words words = {"/sbin/mke2fs", "-q", "-t", "ext4", image, size};
  words.insert(words.begin() + 1, options.begin(), options.end());
  output_of(words);
}

std::string ask_rig(const std::string& module, const std::string& call) {
  const Program::Result result =
      Program({"env", "PYTHONPATH=" BELLHOP_SOURCE ""s + "/tools/microvm", "python3", "-Bc",
               fmt::format("import {0}; print({0}.{1}, end='')", module, call)})
          .wait(8min);  // It may have to fill the cache.
  REQUIRE_MESSAGE(result.status == 0, result.err);
  return result.out;
}

void check_is_clean(const std::string& image) {
  // e2fsck only warns of a journal that it may not replay.
  CHECK_FALSE(output_of({"/sbin/dumpe2fs", "-h", image}) == Contains("needs_recovery"));
  const Program::Result result = Program({"/sbin/e2fsck", "-fn", image}).wait();
  CHECK_MESSAGE(result.status == 0, result.out);
}

void check_timeout_ignores_clock_jump(Guest& guest) {
  constexpr auto timeout = 6s;
  const auto uptime = [&] { return Duration(guest.loop.wait(guest.agent().status()).uptime_ms); };
  const Duration before = uptime();
  Job spared = guest.loop.wait(guest.agent().start(Command{"cat"}.open_stdin().timeout(timeout)));
  Job to_close = guest.loop.wait(guest.agent().start(Command{"sleep", "600"}.timeout(timeout)));

  guest.stop_vmm_process();
  CHECK(guest.loop.failure(guest.agent().ping(CallOptions().deadline(timeout))).name() ==
        "timeout");
  guest.continue_vmm_process();
  REQUIRE(uptime() - before >= timeout);

  guest.loop.wait(spared.close_stdin());
  CHECK(guest.loop.wait(spared.wait()).ok());
  CHECK(guest.loop.wait(to_close.wait()).reason == ExitReason::timeout);
}

}  // namespace bellhop::test
