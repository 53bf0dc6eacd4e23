#include "harness/commands.hpp"

#include <set>

namespace bellhop::test {
namespace {

/// Each line as "channel:text", then a newline or, if it is not complete, a bar.
template <class Source>
std::string lines_from(Loop& loop, Source& source) {
  std::string all;
  while (const std::optional<OutputLine> line = loop.wait(source.read_line())) {
    all += line->channel + ":" + line->text + (line->is_complete ? '\n' : '|');
  }
  return all;
}

TEST_CASE_FIXTURE(Commands, "read_line joins the pieces of each channel's lines") {
  const char* script = R"(printf 'a\n\nb'; echo e >&2; read go; printf 'c\r\nlast')";
  Process process = spawn(Command::shell(script).open_stdin());
  std::multiset<std::string> first;
  for (int count = 0; count < 3; ++count) {
    const OutputLine line = loop.wait(process.read_line()).value();
    first.insert(line.channel + ":" + line.text);
  }
  CHECK(first == std::multiset<std::string>{"stdout:a", "stdout:", "stderr:e"});

  auto waiting = loop.start(process.read_line());
  waiting.cancel();
  CHECK(waiting.failure().name() == "cancelled");
  process.close_stdin();
  CHECK(lines_from(loop, process) == "stdout:bc\r\nstdout:last|");
  CHECK(loop.wait(process.wait()).ok());
}

TEST_CASE_FIXTURE(Commands, "read_line gives an endless line in parts") {
  Process process = spawn(Command{"cat", "/dev/zero"});
  for (int count = 0; count < 3; ++count) {
    const OutputLine part = loop.wait(process.read_line()).value();
    CHECK(part.text.size() == 1 << 20);
    CHECK_FALSE(part.is_complete);
  }
}

TEST_CASE_FIXTURE(Commands, "read goes on where read_line stopped") {
  Process process = spawn(Command{"printf", "head\\nbody\\nmore"});
  CHECK(loop.wait(process.read_line()).value().text == "head");
  CHECK(read_rest(loop, process) == "body\nmore");
}

TEST_CASE_FIXTURE(Commands, "wait discards the lines that read_line has not given") {
  Process process = spawn(Command{"printf", "a\\nb\\n"});
  loop.wait(process.read_line());
  loop.wait(process.wait());
  CHECK(loop.failure(process.read_line()).name() == "busy");
}

TEST_CASE_FIXTURE(Commands, "a job's position is that of its next line") {
  Job job = start(Command{"printf", "1\\n2\\n3"}, "job");
  CHECK(loop.wait(job.read_line()).value().text == "1");
  CHECK(transcript("job", job.position()).out == "2\n3");
  CHECK(lines_from(loop, job) == "stdout:2\nstdout:3|");
}

TEST_CASE_FIXTURE(Commands, "a job's line tells of the output that was lost before it") {
  finish(Command{"seq", "1000000"}, "job");
  Job job = loop.wait(agent.attach("job"));
  const OutputLine line = loop.wait(job.read_line()).value();
  REQUIRE(line.lost > 0);
  CHECK(numbers_to(1'000'000).substr(line.lost).starts_with(line.text + '\n'));
  CHECK(loop.wait(job.read_line()).value().lost == 0);
}

}  // namespace

}  // namespace bellhop::test
