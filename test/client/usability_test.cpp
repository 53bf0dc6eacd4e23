#include "client/shell.hpp"
#include "harness/console.hpp"
#include "harness/help.hpp"
#include "os/text_file.hpp"
#include "support/suggestions.hpp"
#include "support/words.hpp"

#include <bellhop/version.hpp>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <set>

namespace bellhop::test {
namespace {

TEST_CASE("a slip gets a suggestion, and a word that is like none gets none") {
  const Words known = {"ls", "ln", "stat", "status", "shutdown", "exec"};
  CHECK(did_you_mean("stauts", known) == "; did you mean status?");
  CHECK(did_you_mean("exce", known, "--") == "; did you mean --exec?");
  CHECK(did_you_mean("shut", known) == "; did you mean shutdown?");
  CHECK(did_you_mean("ll", known) == "; did you mean ls or ln?");
  CHECK(did_you_mean("l", known).empty());
  CHECK(did_you_mean("", known).empty());
  CHECK(did_you_mean("frobnicate", known).empty());
}

TEST_CASE_FIXTURE(Shell, "a mistyped command, option or method gets a suggestion") {
  CHECK(complaint({"pnig"}) ==
        "2 bellhop: there is no command \"pnig\"; did you mean ping?\nTry 'bellhop --help'.\n");
  CHECK(complaint({"cp", "a", "b"}) == Contains("did you mean push or pull?"));
  CHECK(complaint({"--josn", "ping"}) == Contains("\"--josn\"; did you mean --json?"));
  CHECK(complaint({"rm", "--recursve", "/none"}) ==
        Contains("did you mean --recursive?\nTry 'bellhop rm --help'."));
  CHECK(complaint({"ping", "--timout=1"}) == Contains("\"--timout\"; did you mean --timeout?"));
  CHECK(complaint({"call", "fs.sat"}) == Contains("did you mean fs.set or fs.stat?"));

  CHECK(Program({BELLHOP_AGENT, "--lisen", socket}).wait().err == Contains("mean --listen?"));
  files.write("conf", "max-job = 1\n");
  CHECK(Program({BELLHOP_AGENT, "--config", files / "conf"}).wait().err ==
        Contains("line 1: there is no option \"max-job\"; did you mean max-jobs?"));
}

TEST_CASE("every command's help has an example of it, and the manual has its options") {
  std::string manual;
  for (const std::string page : {"commands", "copying", "sandboxes", "snapshots"})
    manual += read_text_file(BELLHOP_SOURCE "/docs/" + page + ".md");
  // Whole words, or `--root` would count as a mention of `-r`.
  std::set<std::string> mentioned;
  boost::split(mentioned, manual, !(boost::is_alnum() || boost::is_any_of("-")));
  Words names = subcommand_names();
  REQUIRE(names.size() > 20);
  for (const std::string& action : subcommand_names("sandbox"))
    names.push_back("sandbox " + action);
  for (const std::string& name : names) {
    INFO(name);
    const std::string help = help_of(name);
    CHECK(help == output_of({"sh", "-c", "exec \"$0\" help " + name, BELLHOP_COMMAND}));
    CHECK(example_of(name) + ' ' == Contains(' ' + name + ' '));
    CHECK((contains(manual, '`' + name + ' ') || contains(manual, '`' + name + '`')));
    for (const std::string_view line : lines_of(help)) {
      if (!line.starts_with('-') || contains(line, "--help") || contains(line, "--version"))
        continue;
      CHECK_MESSAGE(mentioned.contains(std::string(words_of(line).front())), line);
    }
  }
}

TEST_CASE_FIXTURE(Shell, "an error says what to do next") {
  CHECK(complaint({"attach", "none"}) == Contains("no job none\n'bellhop jobs' lists them.\n"));
  output({"exec", "-d", "--name", "nap", "sleep", "60"});
  CHECK(complaint({"forget", "nap"}) == Contains("End it first, with 'bellhop kill'."));
  CHECK(complaint({"exec", "-d", "--name", "nap", "true"}) == Contains("with 'bellhop forget'."));
  CHECK(complaint({"mkdir", files / "a/b"}) == Contains("add -p."));
  CHECK(complaint({"pull", "no-such-bellhop-file", files / "copy"}) == Contains("or of -u USER."));
  CHECK_FALSE(contains(complaint({"ls", ".", files / "none"}), "-u USER"));
  CHECK(complaint({"cat", files.path()}) == Contains("'bellhop pull' copies it."));
  CHECK(complaint({"scan", "--root", "home"}) ==
        Contains("A path in the guest starts with a slash."));
  CHECK(complaint({"rm", files.path()}) == Contains("To remove a tree, add -r."));
  CHECK(complaint({"call", "x.none"}) == Contains("'bellhop status' lists the methods"));
  socket = files / "none.sock";
  CHECK(complaint({"ping"}) == Contains("BELLHOP_ADDRESS gives. While a guest boots"));
}

TEST_CASE_FIXTURE(Shell, "a shell's line cannot start, and the error says how to write it") {
  CHECK(complaint({"exec", "A=1", "true"}) == Contains("exec -e NAME=VALUE"));
  CHECK(complaint({"exec", "ls -l"}) == Contains("exec sh -c 'LINE'"));
}

TEST_CASE_FIXTURE(Shell, "columns are aligned, whatever their width and their script") {
  files.write("a", "");
  files.write("b", std::string(12'345, 'x'));
  const std::string listing = output({"ls", "-l", files.path()});
  CHECK(lines_of(listing).at(0).size() == lines_of(listing).at(1).size());
  CHECK(listing == Contains("     0 "));

  files.write("image/漢字", "");
  files.write("image/abcd", "");
  script("chmod 666 image/*");
  const std::string report = output({"scan", "--root", files / "image", "--stage", "files"});
  CHECK(report == Contains(" /漢字  "));
  CHECK_FALSE(contains(report, "/漢字   "));
  CHECK_FALSE(contains(report, "/abcd   "));
}

TEST_CASE_FIXTURE(Shell, "colour is only for a terminal, and NO_COLOR turns it off") {
  files.write("folder/file", "");
  const auto shown_with = [&](const std::string& variable) {
    Console console({"env", "TERM=xterm", "NO_COLOR=", variable, BELLHOP_COMMAND, "-c", socket,
                     "ls", files.path()});
    return console.expect("\r\n");
  };
  CHECK(shown_with("NO_COLOR=") == "\x1b[34mfolder\x1b[0m");
  CHECK(shown_with("NO_COLOR=1") == "folder");
  CHECK(shown_with("TERM=dumb") == "folder");
  CHECK(output({"ls", files.path()}) == "folder\n");
}

TEST_CASE_FIXTURE(Shell, "attach and --version speak JSON too") {
  output({"exec", "-d", "--name", "brief", "sh", "-c", "echo hello; exit 4"});
  const Program::Result result = bellhop({"attach", "--json", "brief"});
  CHECK(result.status == 4);
  const auto lines = lines_of(result.out);
  REQUIRE(lines.size() == 2);
  CHECK(json::parse(lines[0]) == R"({"channel": "stdout", "data": "hello\n"})"_json);
  CHECK(json::parse(lines[1]).at("result").at("exit_code") == 4);
  CHECK(json::parse(output({"--json", "--version"})).at("version").as_string() == version());
}

}  // namespace
}  // namespace bellhop::test
