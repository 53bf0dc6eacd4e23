#include "auth/authorized_keys.hpp"

#include "harness/check.hpp"
#include "harness/folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace bellhop::test {
namespace {

struct KeyFile {
  KeyFile() {
    REQUIRE(::mkdir((folder / "etc").c_str(), 0755) == 0);
    write(key.line());
    REQUIRE(keys.admits(key));
  }

  void write(const std::string& text) const {
    folder.write("etc/keys", text);
    ::chmod(path.c_str(), 0644);
  }

  Folder folder;
  std::string path = folder / "etc/keys";
  PublicKey key = PrivateKey::generate().public_key();
  PublicKey other = PrivateKey::generate().public_key();
  auth::AuthorizedKeys keys{{}, path};
};

TEST_CASE_FIXTURE(KeyFile, "a key file works as people save it, and is read each time") {
  CHECK_FALSE(keys.admits(other));
  write("\xEF\xBB\xBF" + key.line("one") + "\r\n\r\n# A note\r\n \t" + other.line());
  CHECK(keys.admits(key));
  CHECK(keys.admits(other));
  CHECK(keys.warnings().empty());
}

TEST_CASE_FIXTURE(KeyFile, "a line that grants nothing is named, and harms no other") {
  std::string text = "\nfrom=\"x\" " + other.line() + "\n# " + other.line() + "\n";
  for (int line = 0; line < 100; ++line) text += "ssh-rsa " + other.word() + "\n";
  write(text + key.line("then") + "\r" + other.line());
  CHECK(keys.admits(key));
  CHECK_FALSE(keys.admits(other));

  const std::vector<std::string> warnings = keys.warnings();
  REQUIRE(warnings.size() == 8);
  CHECK(warnings[0] == "ignoring " + path + ", line 2: options before a key are not supported");
  CHECK(warnings[1] == Contains("line 4: the key is of type ssh-rsa"));
  CHECK(failure_of([&] { PublicKey::load_all(path); }).message() == Contains("line 2: options"));
}

TEST_CASE_FIXTURE(KeyFile, "a key file fails closed") {
  std::string reason;
  const auto spoil = [&](int result, std::string expected) {
    REQUIRE(result == 0);
    reason = std::move(expected);
  };
  const std::string etc = folder / "etc";
  SUBCASE("missing") { spoil(::unlink(path.c_str()), "no such file"); }
  SUBCASE("empty") { spoil(::truncate(path.c_str(), 0), "holds no key"); }
  SUBCASE("huge") { spoil(::truncate(path.c_str(), 2 << 20), "over 1 MiB"); }
  SUBCASE("group-writable") { spoil(::chmod(path.c_str(), 0664), "writable by others"); }
  SUBCASE("in an open directory") { spoil(::chmod(etc.c_str(), 0777), "etc is writable"); }
  SUBCASE("in a group's directory") { spoil(::chmod(etc.c_str(), 0775), "etc is writable"); }
  SUBCASE("a FIFO") {
    spoil(::unlink(path.c_str()) + ::mkfifo(path.c_str(), 0600), "not a regular file");
  }
  SUBCASE("a link to itself") {
    spoil(::unlink(path.c_str()) + ::symlink("keys", path.c_str()), "too many");
  }
  SUBCASE("a link into an open directory") {
    std::filesystem::rename(etc, folder / "open");
    REQUIRE(::mkdir(etc.c_str(), 0755) == 0);
    spoil(::chmod((folder / "open").c_str(), 0777) + ::symlink("../open/keys", path.c_str()),
          "open is writable");
  }
  if (::geteuid() == 0) {
    SUBCASE("another user's") { spoil(::chown(path.c_str(), 61001, 0), "belongs to uid 61001"); }
  }

  CHECK_FALSE(keys.admits(key));
  CHECK(keys.warnings().at(0) == Contains("the key file grants nothing: "));
  CHECK(keys.warnings().at(0) == Contains(reason));
  CHECK(auth::AuthorizedKeys({other}, path).admits(other));
}

TEST_CASE_FIXTURE(KeyFile, "a key file may be behind a link that only its owner can change") {
  std::filesystem::create_directory_symlink("etc", folder / "link");
  CHECK(auth::AuthorizedKeys({}, folder / "link/keys").admits(key));
}

}  // namespace
}  // namespace bellhop::test
