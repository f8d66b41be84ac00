#include "routines/order/passes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/rounding.hpp"
#include "jit/kernel.hpp"

namespace fusemat::routines {
namespace {

constexpr std::int64_t block_threads = 512;
constexpr int word_bytes = 8;

Pass clearing(std::int64_t words) {
  return {"clear", "fm::clear_words(lines);", ceil_div(words, block_threads), block_threads, words};
}

std::string member_call(std::string_view type, std::string_view member) {
  return fmt::format("using Shared = {0}::Shared;\n  __shared__ Shared shared;\n  {0}::{1}(lines, shared);", type,
                     member);
}

/// A piece is long against the tallies that its block adds to the line's, and none of those overflows 32 bits.
std::int64_t pieces_for(const Ordering& ordering, const jit::Target& target) {
  const std::int64_t wanted =
      std::min(ceil_div(std::int64_t{12} * target.multiprocessors, ordering.lines), ceil_div(ordering.length, 8192));
  return std::max(wanted, ceil_div(ordering.length, std::int64_t{1} << 30));
}

Passes radix_sort(const Ordering& ordering, const jit::Target& target) {
  const auto [fold, type, lines, length, selected] = ordering;
  const int bytes = size_of(type);
  const int place_bytes = !sorts_places(fold) ? 0 : length >> 32 == 0 ? 4 : 8;
  const int each = std::max(bytes, place_bytes) == 8 ? 8 : 16;
  const std::string sort = fmt::format("fm::RadixSort<{}, {}, {}, {}, {}, {}>", row(type).source, sorts_down(fold),
                                       sorts_places(fold), place_bytes == 8 ? "u64" : "u32", block_threads, each);
  const std::int64_t tiles = ceil_div(length, block_threads * each);
  const std::int64_t words = bytes + lines * (256 * bytes + 1 + 256 * tiles);
  const std::int64_t pieces = pieces_for(ordering, target);

  Passes all{{clearing(words), {"tally_digits", member_call(sort, "tally"), lines * pieces, block_threads, pieces}}};
  for (int pass = 0; pass < bytes; ++pass)
    all.passes.push_back({"sort_by_digit", member_call(sort, "move"), lines * tiles, block_threads, tiles, pass});
  all.workspace_bytes = words * word_bytes + lines * length * (sorts_places(fold) ? 2 * (bytes + place_bytes) : bytes);
  return all;
}

Passes radix_select(const Ordering& ordering, const jit::Target& target) {
  constexpr int most_together = 5;  // whose tallies fit shared memory
  const std::int64_t rounds = ceil_div(ordering.selected, most_together);
  const std::int64_t together = ceil_div(ordering.selected, rounds);
  const std::string select =
      fmt::format("fm::RadixSelect<{}, {}, {}>", row(ordering.type).source, block_threads, together);
  const std::int64_t groups = rounds * ordering.lines;
  const std::int64_t words = groups * together * (2 + 2048);
  const std::int64_t pieces = pieces_for(ordering, target);

  Passes all{{clearing(words)}, words * word_bytes};
  for (int pass = 0; 11 * pass < 8 * size_of(ordering.type); ++pass) {
    all.passes.push_back(
        {"tally_candidates", member_call(select, "tally"), groups * pieces, block_threads, pieces, pass});
    all.passes.push_back(
        {"narrow_candidates", member_call(select, "narrow"), groups * together, block_threads, 0, pass});
  }
  return all;
}

}  // namespace

Passes passes_on_gpu(const Ordering& ordering, const jit::Target& target) {
  return selects(ordering.fold) ? radix_select(ordering, target) : radix_sort(ordering, target);
}

Passes passes_on_cpu(const Ordering& ordering) {
  const auto [fold, type, lines, length, selected] = ordering;
  const std::int64_t threads = std::clamp<std::int64_t>(lines * length >> 14, 1, 4096);
  const int key_bytes = jit::key_bytes(fold, type);
  if (selects(fold))
    return {{{"select", "fm::select_in_line(lines, block);", lines, threads}}, lines * length * key_bytes};

  // A network takes as long for one line as for a vector of them, which lie on the stack.
  constexpr int longest_in_network = 2048;
  if (key_bytes <= 8 && length <= (lines < 4 ? 64 : longest_in_network)) {
    const int lanes = 64 / key_bytes;
    const std::string body = fmt::format("fm::sort_short_lines<fm::{}<{}, {}>, {}, {}>(lines, block);",
                                         sorts_places(fold) ? "Placed" : "Sorted", row(type).source, sorts_down(fold),
                                         lanes, longest_in_network);
    return {{{"sort_short_lines", body, ceil_div(lines, lanes), threads}}};
  }
  const int digit_bits = length < 256 ? 5 : length < 8192 || size_of(type) < 4 ? 8 : 11;
  const std::string body =
      fmt::format("fm::sort_line<{}, {}, {}>(lines, block);", sorts_down(fold), sorts_places(fold), digit_bits);
  return {{{"sort_lines", body, lines, threads}},
          lines * length * (sorts_places(fold) ? word_bytes + 2 * size_of(type) : size_of(type))};
}

}  // namespace fusemat::routines
