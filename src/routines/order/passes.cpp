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
  const std::int64_t elements = ordering.lines * ordering.length;
  const auto each_line = [&](const char* name, const std::string& function, int workspace_for_each) {
    const std::int64_t threads = std::clamp<std::int64_t>(elements >> 14, 1, 4096);
    return Passes{{{name, function + "(lines, block, first_block);", ordering.lines, threads}},
                  elements * workspace_for_each};
  };
  const int bytes = size_of(ordering.type);
  const int key_bytes = jit::key_bytes(ordering.fold, ordering.type);
  const bool down = sorts_down(ordering.fold);
  if (selects(ordering.fold)) return each_line("select", "fm::select_in_line", key_bytes);
  if (!sorts_places(ordering.fold))
    return each_line("sort", fmt::format("fm::sort_line<{}>", down), key_bytes > bytes ? key_bytes : 0);
  const bool fits_32_bits = bytes < 4 && ordering.length <= 1 << (32 - 8 * bytes);
  return each_line("argsort", fmt::format("fm::argsort_line<{}, {}>", down, fits_32_bits ? "i32" : "i64"),
                   fits_32_bits ? 4 : 0);
}

}  // namespace fusemat::routines
