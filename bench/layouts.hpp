#pragma once

// Formulas that only move data, in layouts that are awkward for memory. Each reads all of its operands.

#include <cstdint>
#include <functional>
#include <fusemat/fusemat.hpp>
#include <string>
#include <vector>

namespace bench::layouts {

namespace fm = fusemat;
using fm::all, fm::axes, fm::axis, fm::new_axis, fm::none, fm::range;
using Byte = std::uint8_t;
using Index = std::int64_t;

/// A formula with its operands in place.
struct Work {
  Index bytes;  ///< of the operands and the result
  std::function<void()> call;
  std::function<fm::Vector<double>()> result;
};

struct Layout {
  std::string name;
  /// With about so many bytes of operands, on the current device.
  std::function<Work(Index bytes)> prepare;
};

/// Whole numbers up to 15, so that every device gives the same sums. The first extent follows from `bytes`.
template <class T, std::size_t Rank>
fm::Array<T, Rank + 1> operand(const std::array<Index, Rank>& rest, Index bytes, std::uint64_t seed) {
  fm::Shape<Rank + 1> shape{};
  shape[0] = bytes / Index{sizeof(T)};
  for (std::size_t k = 0; k < Rank; ++k) shape[0] /= shape[k + 1] = rest[k];
  shape[0] = std::max<Index>(shape[0], 2);
  return eval(fm::cast<T>(fm::Random{seed}.integers<int>(0, 16, shape)));
}

inline Work work_of(Index operand_bytes, const auto& formula) {
  const auto result = eval(formula());
  return {operand_bytes + result.size() * Index{sizeof(typename decltype(result)::value_type)},
          [=] { fm::eval(formula()); },
          [=] { return fm::Vector<double>(fm::cast<double>(reshape(eval(formula()), -1))); }};
}

/// `formula` of one array, whose extents after the first are `rest`.
template <class T, class... Extents>
Layout of_one(std::string name, const auto& formula, Extents... rest) {
  return {std::move(name), [=](Index bytes) {
            const auto a = operand<T>(std::array<Index, sizeof...(rest)>{rest...}, bytes, 1);
            return work_of(a.size() * Index{sizeof(T)}, [=] { return formula(a); });
          }};
}

/// `formula` of a vector of `count` such arrays.
template <class T, class... Extents>
Layout of_many(const std::string& name, int count, const auto& formula, Extents... rest) {
  return {fmt::format("{}_{}", name, count), [=](Index bytes) {
            std::vector<fm::Array<T, sizeof...(rest) + 1>> parts;
            parts.reserve(count);
            for (int k = 0; k < count; ++k)
              parts.push_back(operand<T>(std::array<Index, sizeof...(rest)>{rest...}, bytes / count, k));
            return work_of(count * parts[0].size() * Index{sizeof(T)}, [=] { return formula(parts); });
          }};
}

template <class T>
std::vector<Layout> layouts_of() {
  const auto interleave = [](const auto& parts) { return stack(parts, axis(-1)); };
  const auto beside = [](const auto& parts) { return concatenate(parts, axis(1)); };
  const auto end_to_end = [](const auto& parts) { return concatenate(parts); };
  const auto transposed = [](const auto& a) { return matrix_transpose(a); };
  const auto flipped = [](const auto& a) { return flip(a, axis(-1)); };
  const auto shifted = [](const auto& a) { return a + fm::arange<T>(a.cols()); };
  const auto weighed = [](const auto& a) { return fm::cast<T>(sum(a * fm::arange<T>(a.cols()), axis(1))); };
  const auto running = [](const auto& a) { return fm::cast<T>(cummax(a, axis(0))); };

  std::vector<Layout> layouts{
      of_one<T>("add_one", [](const auto& a) { return a + 1; }),
      of_one<T>("flip", flipped),
      of_one<T>("skip_first", [](const auto& a) { return a(range(1, none)); }),
      of_one<T>("roll", [](const auto& a) { return roll(a, 1001); }),
      of_one<T>("repeat_3", [](const auto& a) { return repeat(a, 3); }),
      of_one<T>("flat_cummax", running),
      of_one<T>("flip_channels_3", flipped, 3),
      of_one<T>("flip_channels_4", flipped, 4),
      of_one<T>("add_to_channels_3", shifted, 3),
      of_one<T>("add_to_channels_7", shifted, 7),
      of_one<T>("add_to_rows_37", shifted, 37),
      of_one<T>("weigh_channels_3", weighed, 3),
      of_one<T>("weigh_channels_4", weighed, 4),
      of_one<T>(
          "add_channel", [](const auto& a) { return pad(a, {{0, 0}, {0, 1}}, 1); }, 3),
      of_one<T>("to_planes_3", transposed, 3),
      of_one<T>("to_planes_8", transposed, 8),
      of_one<T>(
          "images_to_planes", [](const auto& a) { return move_axis(a, axis(3), axis(1)); }, 56, 56, 3),
      of_one<T>(
          "planes_to_images", [](const auto& a) { return move_axis(a, axis(1), axis(3)); }, 3, 56, 56),
      of_one<T>(
          "mirror_image", [](const auto& a) { return flip(a, axis(1)); }, 1920, 3),
      of_one<T>(
          "crop_image", [](const auto& a) { return a(all, range(1, -2)); }, 1920, 3),
      of_one<T>(
          "pad_rows", [](const auto& a) { return pad(a, 1); }, 1021),
      of_one<T>("transpose_3x3", transposed, 3, 3),
      of_one<T>("transpose_4x4", transposed, 4, 4),
      of_one<T>("transpose", transposed, 2048),
      of_many<T>("beside_3_wide", 2, beside, 3),
      of_many<T>("beside_3_wide", 40, beside, 3),
  };
  for (const int count : {2, 3, 4, 9, 64}) layouts.push_back(of_many<T>("interleave", count, interleave));
  for (const int count : {2, 5, 16, 64}) {
    layouts.push_back(of_many<T>("beside_128_wide", count, beside, 128));
    layouts.push_back(of_many<T>("beside_101_wide", count, beside, 101));
    layouts.push_back(of_many<T>("end_to_end", count, end_to_end, 101));
  }
  return layouts;
}

/// Those of floats and of bytes, and some that suit only floats.
inline std::vector<Layout> all_layouts() {
  std::vector<Layout> layouts = layouts_of<float>();
  const auto kept_rows = [](const auto& a) { return compress(a(all, 0) > 0, a, axis(0)); };
  layouts.insert(layouts.end(),
                 {
                     of_one<float>("flat_cumsum", [](const auto& a) { return cumsum(a - 7.5F); }),
                     of_one<float>(
                         "cumsum_of_points", [](const auto& a) { return cumsum(a - 7.5F, axis(0)); }, 3),
                     of_one<float>(
                         "centre_points", [](const auto& a) { return a - max(a, axis(1), fm::keep_dims); }, 3),
                     of_one<float>(
                         "cross_points", [](const auto& a) { return cross(a, flip(a, axis(1))); }, 3),
                     of_one<float>("compress", [](const auto& a) { return compress(a > 7, a); }),
                     of_one<float>("nonzero", [](const auto& a) { return nonzero(a > 7); }),
                     of_one<float>("compress_points", kept_rows, 3),
                     of_one<float>("compress_rows", kept_rows, 128),
                 });
  for (Layout& layout : layouts_of<Byte>()) {
    layout.name += "_bytes";
    layouts.push_back(std::move(layout));
  }
  return layouts;
}

}  // namespace bench::layouts
