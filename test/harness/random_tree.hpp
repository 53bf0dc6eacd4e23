#pragma once

#include "simulation/random.hpp"

#include <string>
#include <vector>

namespace bellhop::test {

/// Makes and changes a tree at random: odd names, holes, links and attributes.
class RandomTree {
 public:
  struct Options {
    std::size_t max_run_bytes;  ///< Of one run of data in a file.
    bool has_privileges;        ///< Owners, set-id bits, access lists, capabilities and FIFOs.
  };

  RandomTree(std::string top, unsigned seed, Options options);

  /// A change that does not fit what it hits, such as a write to a directory, does nothing.
  void change(int times);

 private:
  std::string any_entry();
  std::string any_directory();
  std::string any_name();

  void write(const std::string& path);
  void change_names(const std::string& path);
  void change_metadata(const std::string& path);
  void change_privileges(const std::string& path);
  void set_new_time(const std::string& path);

  std::string top_;
  simulation::Random random_;
  Options options_;
  std::vector<std::string> entries_;
  std::int64_t last_time_ns_ = 1'000'000'000'000;
};

}  // namespace bellhop::test
