// From Philox's words to uniform and normal numbers.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <fusemat/fusemat.hpp>
#include <numbers>
#include <string>
#include <vector>

#include "support/data.hpp"

namespace {

namespace fm = fusemat;
using fm::detail::Op;
using Word = std::uint32_t;

constexpr std::int64_t count = 4096;

/// One word of a block, from the prelude's own function.
const fm::Function<Word(Word, Word, Word, Word, Word, Word, int)> philox{
    "philox_word",
    {"a", "b", "c", "d", "key_low", "key_high", "place"},
    "const auto words = fm::philox({a, b, c, d}, key_low, key_high);\n"
    "return place == 0 ? words.x : place == 1 ? words.y : place == 2 ? words.z : words.w;"};

std::vector<Word> block_of(const std::array<Word, 6>& in) {
  return philox(in[0], in[1], in[2], in[3], in[4], in[5], fm::Vector<int>{0, 1, 2, 3}).to_vector();
}

template <class T>
std::vector<T> draw(Op op, std::uint64_t seed, std::uint64_t first_block) {
  const auto node = fm::detail::draw(op, fm::detail::dtype_of<T>, {count}, seed,
                                     fm::detail::constant(fm::detail::DType::UInt64, fm::detail::bits_of(first_block)),
                                     fm::current_device(), {});
  return fm::Vector<T>(node).to_vector();
}

/// As cuRAND makes them: in (0, 1].
float fraction_of(Word bits) { return static_cast<float>(bits) * 0x1p-32F + 0x1p-33F; }
double fraction_of(std::uint64_t bits) {
  return static_cast<double>((bits & 0xffffffff) ^ (bits >> 32 << 21)) * 0x1p-53 + 0x1p-54;
}

float uniform_of(Word bits) { return std::fma(static_cast<float>(bits), 0x1.fffffep-33F, 0x1p-33F); }
double uniform_of(std::uint64_t bits) { return std::min(fraction_of(bits), std::nextafter(1.0, 0.0)); }

template <class T, class Bits>
void check_distributions(std::uint64_t seed, std::uint64_t first_block, long double normal_tolerance) {
  const auto bits = draw<Bits>(Op::RandomBits, seed, first_block);
  std::vector<T> uniforms;
  uniforms.reserve(bits.size());
  for (const Bits word : bits) uniforms.push_back(uniform_of(word));
  CHECK(draw<T>(Op::Uniform, seed, first_block) == uniforms);

  const auto normals = draw<T>(Op::Normal, seed, first_block);
  int wrong = 0;
  for (std::size_t i = 0; i < bits.size(); i += 2) {
    const long double radius = std::sqrt(-2 * std::log(static_cast<long double>(fraction_of(bits[i]))));
    const long double angle = 2 * std::numbers::pi_v<long double> * fraction_of(bits[i + 1]);
    const long double error =
        std::hypot(normals[i] - radius * std::sin(angle), normals[i + 1] - radius * std::cos(angle));
    wrong += error <= normal_tolerance * radius ? 0 : 1;
  }
  CHECK(wrong == 0);
}

}  // namespace

TEST_CASE("Philox gives its known answers") {
  const auto path = data_path("philox/philox4x32-10.txt");
  if (!path) return;
  std::ifstream file(*path);
  int rows = 0;
  for (std::string name, rounds; file >> name >> rounds; ++rows) {
    std::array<Word, 6> input{};
    std::vector<Word> expected(4);
    for (Word& word : input) file >> std::hex >> word;
    for (Word& word : expected) file >> std::hex >> word;
    CHECK(block_of(input) == expected);
  }
  CHECK(rows == 3);
}

TEST_CASE("a block's number and the seed reach Philox whole") {
  const std::uint64_t seed = 0x0123'4567'89ab'cdef;
  const std::uint64_t block = 0x0fed'cba9'ffff'ffff;
  const auto words = draw<Word>(Op::RandomBits, seed, block);
  CHECK(std::vector(words.begin(), words.begin() + 4) ==
        block_of({0xcba9ffff, 0x0fed, 0xffff, 0, 0x89abcdef, 0x01234567}));
  CHECK(std::vector(words.begin() + 4, words.begin() + 8) ==
        block_of({0xcbaa0000, 0x0fed, 0, 0, 0x89abcdef, 0x01234567}));
  CHECK(draw<std::uint64_t>(Op::RandomBits, seed, block)[1] == (words[2] | std::uint64_t{words[3]} << 32));
}

TEST_CASE("uniform and normal numbers follow from the words, and a uniform is never 1") {
  constexpr std::uint64_t seed = 1;
  constexpr std::uint64_t block = 6'134'972;  // whose first word is among the 128 that round to 1
  REQUIRE(fraction_of(draw<Word>(Op::RandomBits, seed, block)[0]) == 1);
  CHECK(draw<float>(Op::Uniform, seed, block)[0] == std::nextafter(1.F, 0.F));
  check_distributions<float, Word>(seed, block, 3e-6L);
  check_distributions<double, std::uint64_t>(seed, block, 2e-15L);
}
