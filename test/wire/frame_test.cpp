#include "wire/frame.hpp"

#include "harness/frames.hpp"
#include "support/framing.hpp"

namespace bellhop::test {
namespace {

/// Reads `bytes` in pieces of the sizes that `next_size` gives, and skips frames of `unwanted`
/// size.
template <class NextSize>
std::vector<std::string> cut_into_frames(std::string_view bytes, NextSize next_size,
                                         std::size_t unwanted = SIZE_MAX) {
  wire::FrameReader reader;
  std::vector<std::string> frames;
  bool skipping = false;
  while (!bytes.empty()) {
    const std::span<char> space = reader.space();
    const std::size_t count = bytes.copy(space.data(), std::min(space.size(), next_size()));
    if (count == 0) throw std::logic_error("the reader offers no space");
    bytes.remove_prefix(count);
    reader.commit(count);
    while (const auto length = reader.announced()) {
      skipping = skipping || length == unwanted;
      if (!(skipping ? reader.skip() : reader.gather())) break;
      if (!std::exchange(skipping, false)) frames.push_back(reader.take());
    }
  }
  CHECK_FALSE(reader.inside_frame());
  return frames;
}

TEST_CASE("a frame's header is its length, big-endian, up to 4 MiB") {
  CHECK(frame_header(0x010203, "it") == std::array<char, 4>{0, 1, 2, 3});
  CHECK(frame_header(4 << 20, "it") == std::array<char, 4>{0, 0x40, 0, 0});
  const Error error = failure_of([] { frame_header((4 << 20) + 1, "the body"); });
  CHECK(error.name() == "too_large");
  CHECK(error.message() == Contains("the body is 4194305 bytes"));
}

TEST_CASE("frames of any size survive reads of any size") {
  constexpr auto edges = std::to_array<std::size_t>({0, 1, 2048, 4092, 4096, 65'532, 65'536});
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<std::string> frames;
    std::string bytes;
    for (unsigned i = 0; i < 12; ++i) {
      frames.push_back(noise(edges.at(random() % edges.size()) + random() % 3, seed + i));
      bytes += frame(frames.back());
    }
    const auto any_size = [&] { return 1 + random() % (std::size_t{2} << random() % 17); };
    CHECK((cut_into_frames(bytes, any_size) == frames));
  }
}

TEST_CASE("a skipped frame leaves its neighbours whole") {
  const std::string bytes = frame("before") + frame(noise(100'000)) + frame("after");
  for (const std::size_t size : {1U, 7U, 4096U, 1U << 20U}) {
    CAPTURE(size);
    const auto frames = cut_into_frames(bytes, [&] { return size; }, 100'000);
    CHECK(frames == std::vector<std::string>{"before", "after"});
  }
}

TEST_CASE("a length alone costs no memory") {
  wire::FrameReader reader;
  reader.commit(std::string_view("\xff\xff\xff\xff").copy(reader.space().data(), 4));
  CHECK(reader.announced() == 0xFFFF'FFFF);
  CHECK(reader.space().size() <= 4096);
}

TEST_CASE("of a run of large frames, little is read anywhere but into their own strings") {
  const std::string body(256 << 10, 'x');
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += "\0\4\0\0"s + body;

  wire::FrameReader reader;
  std::size_t frames = 0;
  for (std::string_view rest = bytes; !rest.empty();) {
    const bool is_between_frames = !reader.inside_frame();
    const std::span<char> space = reader.space();
    if (is_between_frames) CHECK(space.size() <= 4096);
    const std::size_t count = rest.copy(space.data(), space.size());
    rest.remove_prefix(count);
    reader.commit(count);
    if (reader.announced() && reader.gather() && reader.take() == body) ++frames;
  }
  CHECK(frames == 8);
}

}  // namespace
}  // namespace bellhop::test
