#include "support/encoding.hpp"

#include "harness/check.hpp"
#include "support/plain_text.hpp"

#include <bellhop/bytes.hpp>

namespace bellhop::test {
namespace {

TEST_CASE("UTF-8 is judged as the JSON parser judges it") {
  constexpr std::string_view edges =
      "A\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5";
  std::size_t valid = 0;
  for (unsigned choice = 0; choice < 1U << 16U; ++choice) {
    std::string text;
    for (const unsigned shift : {0U, 4U, 8U, 12U}) text += edges[choice >> shift & 15U];
    boost::system::error_code error;
    json::parse('"' + text + '"', error);
    if (is_utf8(text) != !error) FAIL(printable(text));
    if (!error) ++valid;
  }
  CHECK(valid > 100);
}

TEST_CASE("a text is plain only if each byte is, wherever that stands and whatever is beside it") {
  for (const char filler : {' ', '!', '#', '[', ']', '~'}) {
    for (std::size_t place = 0; place < 33; ++place) {
      for (int byte = 0; byte < 256; ++byte) {
        std::string text(33, filler);
        text[place] = static_cast<char>(byte);
        const bool expected = byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
        if (plain_length(text) != (expected ? text.size() : place)) FAIL(printable(text));
      }
    }
  }
  CHECK(is_plain(""));
}

TEST_CASE("printable escapes whatever could drive a terminal, and nothing else") {
  CHECK(printable("naïve 名前.txt") == "naïve 名前.txt");
  CHECK(printable("\x1b[2J\n\x7f") == R"(\x1b[2J\x0a\x7f)");
  CHECK(printable("\xc2\x9b") == R"(\xc2\x9b)");
  CHECK(printable("\xe2\x80\xa8") == R"(\xe2\x80\xa8)");
  CHECK(printable("a\xff\xc3") == R"(a\xff\xc3)");
}

TEST_CASE("an excerpt is UTF-8 even where the cut splits a character") {
  CHECK(excerpt("aé", 2) == R"(a\xc3...)");
  CHECK(excerpt("aé", 3) == "aé");
}

TEST_CASE("only what more bytes could complete counts as an unfinished character") {
  for (const std::string character : {"a", "é", "€", "😀"}) {
    for (std::size_t size = 0; size < character.size(); ++size) {
      const std::string start = character.substr(0, size);
      CHECK(unfinished_character("é" + start) == start);
    }
    CHECK(unfinished_character(character).empty());
  }
  for (const char* hopeless : {"", "\x80", "\xff", "\x80\x80\x80\x80", "\xc3\xa9\xa9"}) {
    CHECK(unfinished_character(hopeless).empty());
  }
}

TEST_CASE("base64 is the padded standard form only") {
  CHECK(to_base64("\xfb\xff") == "+/8=");
  CHECK(from_base64("+/8=") == "\xfb\xff");
  CHECK(from_base64("") == "");
  for (const char* text : {"+/8", "-_8=", "+/8=\n", "=", "QQ==QQ=="}) {
    CAPTURE(std::string(text));
    CHECK_FALSE(from_base64(text));
  }
}

TEST_CASE("base64 has 64 digits") {
  std::string digits;
  for (int byte = 0; byte < 256; ++byte) {
    const auto digit = static_cast<char>(byte);
    if (from_base64(std::string{digit, 'A', 'A', 'A'})) digits += digit;
  }
  CHECK(digits == "+/0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
}

}  // namespace
}  // namespace bellhop::test
