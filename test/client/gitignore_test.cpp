#include "library/tree/gitignore.hpp"

#include "harness/program.hpp"
#include "simulation/random.hpp"

#include <cstring>
#include <set>

namespace bellhop::test {
namespace {

/// A repository with the same few names at each of three levels.
struct Repository {
  Repository() {
    output_of({"git", "init", "-q", "--template=", folder.path()});
    for (const char* directory : {"", "a/", "ab/", "a/a/", "a/ab/", "ab/a/"}) {
      if (*directory != '\0') paths.emplace_back(directory, std::strlen(directory) - 1);
      for (const char* file :
           {"b", "a.c", ".c", "#b", "!b", "b ", " b", "*", "[a", "]", "\xc3\xa9"}) {
        folder.write(paths.emplace_back(directory + std::string(file)), "");
      }
    }
  }

  void check_agrees_with_git(const std::string& text) const {
    INFO(printable(text));
    folder.write(".gitignore", text);
    std::string input;
    for (const std::string& path : paths) input += "./" + path + '\0';
    const Program::Result git =
        Program({"git", "-C", folder.path(), "-c", "core.excludesFile=/dev/null", "-c",
                 "core.ignoreCase=false", "check-ignore", "-z", "--stdin"},
                input)
            .wait();
    REQUIRE_MESSAGE(git.status <= 1, git.err);

    tree::PathPatterns patterns;
    tree::add_gitignore(patterns, text);
    std::set<std::string> excluded;
    std::string listed;
    for (const std::string& path : paths) {
      if (excluded.contains(std::filesystem::path(path).parent_path()) ||
          patterns.match("top", path, std::filesystem::is_directory(folder / path))) {
        excluded.insert(path);
        listed += "./" + path + '\0';
      }
    }
    CHECK(printable(listed) == printable(git.out));
  }

  Folder folder;
  Words paths;  // Each comes after its directory.
};

TEST_CASE_FIXTURE(Repository, "a gitignore's rules hold as they do for git" * needs("git")) {
  for (const char* text : {"b",
                           "/b",
                           "a/",
                           "b/",
                           "a/b",
                           "*.c\n!a.c",
                           "a\n!a/b",
                           "a/*\n!a/b",
                           "/*\n!/a\n/a/*\n!/a/ab",
                           "*\n!*/\n!*.c",
                           "**/a/b",
                           "a/**",
                           "a/**/",
                           "a/**/b",
                           "**",
                           "/**",
                           "***/b",
                           "#b",
                           "\\#b",
                           "\\!b",
                           "b ",
                           "b\\ ",
                           " b",
                           "b\r\n*.c\r\n",
                           "\\*",
                           "[a",
                           "\\[a",
                           "[]]",
                           "[!a-z]",
                           "[^a]",
                           "[[:alpha:]]",
                           "[a/]b",
                           "b\\",
                           "./b",
                           "a//b",
                           "a\\/b",
                           "top",
                           "top/b",
                           "/",
                           "!",
                           "?",
                           "??"}) {
    check_agrees_with_git(text);
  }
}

TEST_CASE_FIXTURE(Repository, "so do random ones" * needs("git")) {
  const Words globs = {"a", "b", "ab", "*", "**", "?", "a*", "*b", "*.c", "[ab]", "[!a]*", "b\\ "};
  simulation::Random random(1);
  for (int file = 0; file < 100; ++file) {
    std::string text;
    for (std::size_t lines = 1 + random.below(4); lines > 0; --lines) {
      if (random.one_in(3)) text += '!';
      if (random.one_in(4)) text += '/';
      do text += globs[random.below(globs.size())] + '/';
      while (random.one_in(2));
      if (!random.one_in(4)) text.pop_back();
      text += '\n';
    }
    check_agrees_with_git(text);
  }
}

}  // namespace
}  // namespace bellhop::test
