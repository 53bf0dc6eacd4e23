// What the launcher does without starting a VM.
#include "harness/installation.hpp"
#include "harness/sandboxes.hpp"
#include "library/sandbox/host/files.hpp"

#include <bellhop/sandbox.hpp>

#include <boost/asio/bind_executor.hpp>

#include <sys/stat.h>

namespace bellhop::test {
namespace {

/// A home of format 1 as a restart of the host leaves it: a template, a detached sandbox, one whose
/// ttl has ended, one that its creator owned, one whose record was cut short, and half a build.
struct StoredHome : SandboxShell {
  StoredHome() {
    output_of_script(
        R"sh(umask 077; mkdir -p home/{templates,builds,sandboxes}; cd home; echo 1 >format-version
      template='{"name":"box","vmm":"firecracker","vmm_version":"1.15.1","memory_mib":512,"cpus":2,
                 "disk_mib":1024,"user":"app","built":1700000000}'
      for name in builds/00000000000{1,2} sandboxes/00000000000{a,b,c,d}; do mkdir $name; touch $name.lock $name/key; done
      echo "$template" >builds/000000000001/record.json; ln -s ../builds/000000000001 templates/box
      cd sandboxes
      record() { echo '{"id":"'$1'","address":"","key":"","running":true,"template":'"$template"',"jailed":true,
                        "created":1700000060'$2'}' >$1/record.json; }
      record 00000000000a; record 00000000000b ',"expires":1700000120'; record 00000000000c
      echo '{"id":' >00000000000d/record.json; touch 00000000000{a,b,d}/detached
      printf 'early\r\n\033[31mlast words\r\n' >00000000000a/console.log)sh",
        files);
  }
};

TEST_CASE_FIXTURE(StoredHome,
                  "after a restart of the host, list is true and delete leaves nothing") {
  CHECK(
      output({"sandbox", "list"}) ==
      Contains("00000000000a  box       firecracker 1.15.1, jailed  2023-11-14T22:14:20Z  never    "
               "stopped: its monitor was killed, or the host was restarted\n"));
  CHECK(leftovers() == "00000000000a 00000000000a.lock");
  CHECK(sandbox::names_in(home + "/builds") == Words{"000000000001", "000000000001.lock"});
  CHECK(list().at(0).at("key") == json::value(home + "/sandboxes/00000000000a/key"));
  CHECK(list().at(0).at("template") == list("templates").at(0));
  CHECK(output({"sandbox", "templates"}) ==
        Contains("box   firecracker 1.15.1     2  512.0 MiB  1.0 GiB"));

  CHECK(
      complaint({"-c", "sandbox:00000000000a", "exec", "true"}) ==
      "125 bellhop: the sandbox 00000000000a has stopped: its monitor was killed, or the host was "
      "restarted\nThe end of its console:\n  early\n  \\x1b[31mlast words\n"
      "'bellhop sandbox delete' removes it.\n");

  // It goes on after one that does not exist.
  CHECK(complaint({"sandbox", "delete", "00000000000f", "00000000000a"})
            .starts_with("1 bellhop: there is no sandbox"));
  CHECK(leftovers() == "");
  CHECK(output({"sandbox", "--json", "delete", "--template", "box"}) == "{\"template\":\"box\"}\n");
  CHECK(sandbox::names_in(home + "/builds").empty());
}

TEST_CASE_FIXTURE(StoredHome, "a name or an id is never taken for a path") {
  for (const std::string& name :
       {"../builds"s, "."s, ".."s, "a/b"s, "a b"s, ""s, std::string(65, 'a')}) {
    INFO(name);
    CHECK(complaint({"sandbox", "delete", "--template", name}) ==
          Contains("cannot name a template"));
    CHECK(complaint({"sandbox", "create", name}).starts_with("2 "));
    CHECK(complaint({"sandbox", "delete", name}) == Contains("there is no sandbox"));
    CHECK(complaint({"-c", "sandbox:" + name, "ping"}) == Contains("there is no sandbox"));
  }
  CHECK(complaint({"sandbox", "create", "boxx"}) ==
        Contains("no template \"boxx\"; did you mean box?"));
  CHECK(list("templates").size() == 1);
}

TEST_CASE_FIXTURE(StoredHome, "a home that others could change, or of a later format, is refused") {
  ::chmod(home.c_str(), 01777);
  CHECK(complaint({"sandbox", "list"}) == Contains("chmod go-w"));
  ::chmod(home.c_str(), 0700);
  files.write("home/format-version", "2\n");
  for (const Words& words : {Words{"sandbox", "list"}, {"sandbox", "delete", "00000000000a"}}) {
    CHECK(complaint(words) == Contains("has format version \"2\""));
  }
  CHECK(sandbox::names_in(home + "/sandboxes").size() == 8);
}

TEST_CASE_FIXTURE(StoredHome,
                  "the library's operations take a token, and an empty handle is closed") {
  Loop loop;
  const SandboxHome library(home);
  std::vector<TemplateInfo> templates;
  library.templates(asio::bind_executor(
      loop.executor(), [&](const std::exception_ptr&, std::vector<TemplateInfo> found) {
        templates = std::move(found);
      }));
  loop.until([&] { return !templates.empty(); });
  CHECK(templates[0].user == "app");
  CHECK(loop.failure(library.open("00000000000a")).name() == "stopped");
  CHECK(loop.failure(library.open("00000000000f")).name() == "not_found");
  CHECK(loop.failure(Sandbox().fork()).name() == "closed");
  CHECK(loop.failure(Sandbox().remove()).name() == "closed");
}

TEST_CASE_FIXTURE(SandboxShell, "a mistake in a build is named before anything is made") {
  const auto build = [&](Words more) {
    more.insert(more.begin(), {"sandbox", "build", "box", "--vmm", "emulated"});
    return complaint(more);
  };
  const auto from_here = [&](const std::string& option) {
    return build({"--from", files.path(), option});
  };
  CHECK(build({}) == Contains("2 bellhop: --from is missing"));
  CHECK(build({"--from", files / "none"}) == Contains("none: no such file or directory"));
  CHECK(build({"--from", "/dev/null"}) == Contains("neither a directory nor a regular file"));
  CHECK(from_here("--memory=512") == Contains("2 bellhop: memory must be from 96M to 1T"));
  CHECK(from_here("--cpus=0") == Contains("cpus must be from 1 to 32"));
  CHECK(from_here("--disk=2T") == Contains("disk must be from 8M to 1T"));
  CHECK(from_here("--env=A=b\nno-auth") == Contains("the variable A holds a line break"));
  CHECK(from_here("--env==b") == Contains("is not the name of a variable"));
  CHECK(from_here("--workdir=src") == Contains("\"src\" is not an absolute path"));
  CHECK(from_here("--ip=10.0.0.2/24") == Contains("need --tap"));
  CHECK(from_here("--tap=no-such-tap") == Contains("there is no tap device \"no-such-tap\""));
  CHECK(complaint({"sandbox", "ls"}) ==
        Contains("it takes build, create, fork, list, templates, delete"));
  CHECK(complaint({"sandbox"}) == Contains("Try 'bellhop sandbox --help'"));
  CHECK(list().empty());
  CHECK(files.names().empty());
}

TEST_CASE("the home is BELLHOP_HOME, else under XDG_STATE_HOME, else under HOME") {
  const Folder folder;
  for (const char* home : {"named", "state/bellhop", ".local/state/bellhop"}) {
    folder.write(home + "/format-version"s, home);
  }
  const auto home_with = [&](const std::string& variables) {
    return output_of_script(
        "chmod -R go-w .; env -u BELLHOP_HOME -u XDG_STATE_HOME HOME=$PWD " + variables +
            " '" BELLHOP_COMMAND "' sandbox list 2>&1 | cut -d '\"' -f 2 || true",
        folder);
  };
  CHECK(home_with("BELLHOP_HOME=named XDG_STATE_HOME=$PWD/state") == "named\n");
  CHECK(home_with("XDG_STATE_HOME=$PWD/state") == "state/bellhop\n");
  CHECK(home_with("XDG_STATE_HOME=state") == ".local/state/bellhop\n");
}

}  // namespace
}  // namespace bellhop::test
