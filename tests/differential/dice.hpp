#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

namespace differential {

/// SplitMix64. Unlike the standard distributions it gives a seed the same meaning everywhere, and each choice takes one
/// number whatever its range, so a program keeps its form when its sizes change.
class Dice {
 public:
  explicit Dice(std::uint64_t seed, std::uint64_t stream = 0) : state_(seed) { state_ = next() + stream; }

  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }

  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  bool percent(int chance) { return below(100) < chance; }

  template <class T>
  T below(T count) {
    return static_cast<T>(fraction() * static_cast<double>(count));
  }
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }

  template <class Range>
  auto one_of(const Range& items) {
    return std::begin(items)[below(std::size(items))];
  }
  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  template <class Range>
  void shuffle(Range& items) {
    for (auto left = std::size(items); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace differential
