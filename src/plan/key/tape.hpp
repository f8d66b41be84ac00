#pragma once

#include <atomic>
#include <boost/container/small_vector.hpp>
#include <optional>
#include <span>

#include "plan/graph.hpp"
#include "plan/key/encode.hpp"

namespace fusemat::plan {

/// Everything that a plan depends on, as words: no pointer to memory, scalar, seed or name, and few slice starts.
using Key = std::span<const std::int64_t>;

/// Kernels whose indices stay below this use 32 bits for them. Tests lower it to reach 64-bit code with small arrays.
inline constinit std::atomic<std::int64_t> narrow_index_limit{std::int64_t{1} << 31};

/// Whether the caller can evaluate a request in parts, if it would cost too much at once.
enum class Cutting : std::uint8_t {
  None,
  OfWhole,
  OfPart,  ///< of a longer loop, whose other parts have kernels to compile too
};

struct Request {
  std::span<const detail::Ref> roots;  ///< on one device
  std::optional<bool> fused{};         ///< overrides how every operation was written
  bool commits = true;                 ///< otherwise nothing but the roots is stored, and nothing is overwritten
  Cutting cutting = Cutting::None;
  bool is_body = false;  ///< of a loop
};

/// One walk over the pending work behind a request. It needs `graph_mutex`, and so do its node pointers.
class Tape {
 public:
  explicit Tape(const Request& request);

  /// If so, another thread is evaluating one of the nodes, and the tape must not be used.
  [[nodiscard]] bool blocked() const { return blocked_; }
  /// Whether the destination of a `through` paste shares memory with another stored value.
  [[nodiscard]] bool overlaps_destination() const { return overlaps_destination_; }
  /// Arrays that a small write would have to copy only because pending work still reads them.
  [[nodiscard]] const std::vector<const detail::Node*>& pinned_bases() const { return pinned_bases_; }
  /// Pending results of its routines and loops that it does not reach. Left out, they would outlive their call.
  [[nodiscard]] std::vector<detail::Node*> missed_results() const;
  /// Whether the evaluation computes `node` and then has done with it.
  [[nodiscard]] bool consumes(const detail::Node& node) const;

  [[nodiscard]] bool has_names() const { return has_names_; }
  void mark_computed() const;

  [[nodiscard]] Key key() const { return {encoding_.key.data(), encoding_.key.size()}; }
  [[nodiscard]] std::span<const detail::Bits> words() const { return {encoding_.words.data(), encoding_.words.size()}; }
  [[nodiscard]] int size() const { return static_cast<int>(entries_.size()); }
  [[nodiscard]] detail::Node& node(int position) const { return *entries_[position].node; }

 private:
  static constexpr int few_entries = 32;

  void walk(detail::Node& root);
  [[nodiscard]] bool has_listed_operands(const detail::Node& node) const;
  bool stands_for_destination(detail::Node& node);
  void list(detail::Node& node);
  void make_room();
  void note(Entry& entry);
  void override_fusion(bool fused);
  void decide_what_to_store();
  void survey_write(Entry& entry);
  [[nodiscard]] bool may_have_late_lengths() const;

  std::uint64_t visit_ = detail::next_visit();
  const detail::Node* destination_ = nullptr;
  bool blocked_ = false;
  bool has_names_ = false;
  bool has_routines_ = false;
  bool has_folds_ = false;
  bool writes_ranges_ = false;
  bool overlaps_destination_ = false;
  std::vector<const detail::Node*> pinned_bases_;
  std::vector<detail::Node*> with_several_results_;
  boost::container::small_vector<int, few_entries> writes_;  ///< their positions
  boost::container::small_vector<Entry, few_entries> entries_;
  Bounds bounds_;
  Encoding encoding_;
};

struct Decoded {
  Graph graph;
  std::int64_t narrow_index_limit = 0;
};

inline Device device_of(Key key) { return {static_cast<Device::Kind>(key[0]), static_cast<int>(key[1])}; }

inline Cutting cutting_of(Key key) { return static_cast<Cutting>(key[3]); }

/// Reads a key back, merging equal values.
Decoded decode(Key key);

}  // namespace fusemat::plan
