#include "support/encoding.hpp"
#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

json::object restored_at(std::chrono::seconds since_1970) {
  return params("time_ns", std::chrono::nanoseconds(since_1970).count(),  //
                "entropy", to_base64(noise(32)));
}

constexpr std::chrono::seconds year_2001(1'000'000'000);
constexpr std::chrono::seconds year_2096(4'000'000'000);

std::chrono::seconds guest_time(Guest& guest) {
  return std::chrono::seconds(std::stoll(guest.sh("date +%s")));
}

TEST_CASE_FIXTURE(Guest, "after a reset, calls fail as unknown and the clone is made its own") {
  loop.wait(agent().call("machine.restored", restored_at(year_2001)));
  Process pending = begin("echo; exec sleep 600");
  auto waiting = loop.start(pending.wait());
  reset_connections();
  CHECK(waiting.failure().name() == "disconnected");
  CHECK(waiting.failure().delivery() == Delivery::unknown);

  const auto before = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  loop.wait(agent().restored(Clone().hostname("clone-7").instance("seven")));
  CHECK(guest_time(*this) >= before.time_since_epoch());
  CHECK(guest_time(*this) < before.time_since_epoch() + 1h);
  CHECK(sh("hostname") == "clone-7\n");
  CHECK(loop.wait(agent().call("hello")).at("instance") == "seven");
  sh("while [ -e /proc/" + std::to_string(pending.pid()) + " ]; do :; done");

  loop.wait(agent().restored());
  CHECK(loop.wait(agent().status()).instance == "seven");
  CHECK(sh("hostname") == "clone-7\n");
}

TEST_CASE_FIXTURE(Guest, "a link gone silent fails its calls as unknown, and the next one dials") {
  agent();
  const Agent wary = connect_with(ConnectOptions().key(image_key()).keepalive(3s));
  Process running = loop.wait(wary.spawn(Command{"sleep", "600"}));
  pause();
  const Error error = loop.failure(running.wait());
  resume();
  CHECK(error.message() == Contains("silent"));
  CHECK(error.delivery() == Delivery::unknown);
  CHECK(loop.wait(wary.status()).client.allowed_by == "key");
}

TEST_CASE_FIXTURE(Guest, "after a re-key the old key is refused, and a repeat disturbs nobody") {
  const PrivateKey own = PrivateKey::generate();
  const Clone clone = Clone().authorized_key(own.public_key());
  const Agent bystander = connect_with(ConnectOptions().key(image_key()));
  Process to_close = loop.wait(bystander.spawn(Command{"sleep", "600"}));

  loop.wait(agent().restored(clone));
  CHECK(loop.failure(to_close.wait()).name() == "disconnected");
  CHECK(loop.failure(bystander.status()).name() == "unauthenticated");

  const Agent heir = connect_with(ConnectOptions().key(image_key()).key(own));
  Process spared = loop.wait(heir.spawn(Command{"cat"}.open_stdin()));
  loop.wait(agent().restored(clone));
  spared.close_stdin();
  CHECK(loop.wait(spared.wait()).ok());
}

TEST_CASE_FIXTURE(Guest, "setting the clock disturbs no deadline") {
  Process patient =
      loop.wait(agent().spawn(Command{"cat"}.open_stdin().timeout(1h), CallOptions().deadline(1h)));
  loop.wait(agent().call("machine.restored", restored_at(year_2096)));
  CHECK(guest_time(*this) >= year_2096);

  Process hasty = loop.wait(agent().spawn(Command{"sleep", "600"}.timeout(1s)));
  loop.wait(agent().call("machine.restored", restored_at(year_2001)));
  CHECK(loop.wait(hasty.wait()).reason == ExitReason::timeout);
  patient.close_stdin();
  const Outcome outcome = loop.wait(patient.wait());
  CHECK(outcome.ok());
  CHECK(outcome.duration_ms < 3'600'000);
  CHECK(loop.wait(agent().status()).uptime_ms < 3'600'000);
}

TEST_CASE_FIXTURE(Guest, "a restore with any bad param changes nothing") {
  const auto field_at_fault = [&](std::string_view name, const json::value& value) {
    json::object given = restored_at(year_2096);
    given["hostname"] = "changed";
    given[name] = value;
    const Error error = loop.failure(agent().call("machine.restored", given));
    CHECK(error.name() == "invalid_params");
    CHECK(error.field() == name);
  };
  field_at_fault("entropy", json::string(to_base64(noise(31))));
  field_at_fault("entropy", "not base64");
  field_at_fault("time_ns", -1);
  field_at_fault("time_ns", 5);
  field_at_fault("hostname", json::string(65, 'h'));
  field_at_fault("instance", "two\nlines");
  field_at_fault("authorized_keys", json::array());
  field_at_fault("authorized_keys", to_json(Words{image_key().public_key().word(), "AAAA"}));
  CHECK(guest_time(*this) < year_2096);
  CHECK(sh("hostname") == "microvm\n");
}

TEST_CASE("a guest with no entropy and no keys answers, and is given both") {
  Guest guest({.kernel_words = "random.trust_cpu=off -- --listen vsock:1024 --no-auth"});
  const std::string count_seedings = "dmesg | grep -c 'crng init done' || true";
  CHECK(guest.sh(count_seedings) == "0\n");
  guest.loop.wait(guest.agent().restored(Clone().authorized_key(image_key().public_key())));
  CHECK(guest.sh(count_seedings) == "1\n");

  CHECK(failure_of([&] { guest.connect_with(ConnectOptions()); }).name() == "unauthenticated");
  CHECK(guest.loop.wait(guest.agent().status()).listeners->at(0).key_required);
}

TEST_CASE_FIXTURE(Guest, "the manual's example makes a clone its own") {
  const Folder keys;
  image_key().save(keys / "image");
  agent();
  CHECK(output_of({BELLHOP_EXAMPLES ""s + "/clone", address(), keys / "image", keys / "own",
                   "box"}) == "The guest is now box\n");
  CHECK(output_of({BELLHOP_COMMAND, "-c", address(), "-k", keys / "own", "exec", "hostname"}) ==
        "box\n");
}

}  // namespace
}  // namespace bellhop::test
