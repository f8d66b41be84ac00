#include "plan/key/encode.hpp"

#include <bit>

#include "plan/key/late_lengths.hpp"
#include "plan/key/picks.hpp"

namespace fusemat::plan {
namespace {

/// The largest power of two, up to `limit`, that divides `value`.
std::uint8_t alignment_of(std::uint64_t value, std::uint8_t limit) {
  return static_cast<std::uint8_t>(1U << std::countr_zero(value | limit));
}

/// Most tapes have none, and are written by code that never asks.
struct NoLateLengths {
  [[nodiscard]] static std::span<const std::int64_t> words() { return {}; }
  [[nodiscard]] static LateLengths::Length of(int /*position*/, int /*axis*/) { return {}; }
};

template <class Lengths>
class Encoder {
 public:
  Encoder(std::span<Entry> entries, const Lengths& lengths) : entries_(entries), lengths_(lengths) {}

  [[gnu::flatten]] void write_all(Bounds bounds, Encoding& encoding) && {
    constexpr std::size_t most_other_words = 4 + std::tuple_size_v<routines::Options>;
    const std::size_t rank = bounds.rank;
    const std::size_t length = encoding.key.size();
    encoding.key.resize(length + entries_.size() * (most_other_words + 6 * rank) + bounds.operands,
                        boost::container::default_init);
    encoding.words.resize(lengths_.words().size() + entries_.size() * (rank | 1) + bounds.words,
                          boost::container::default_init);
    next_ = encoding.key.data() + length;
    words_ = encoding.words.data();

    for (const std::int64_t word : lengths_.words()) add_word(detail::bits_of(word));
    for (Entry& entry : entries_) write(entry);
    encoding.key.resize(next_ - encoding.key.data(), boost::container::default_init);
    encoding.words.resize(word_count_, boost::container::default_init);
  }

 private:
  template <class... Words>
  void put(Words... words) {
    ((*next_++ = words), ...);
  }

  int add_word(const detail::Bits& bits) {
    words_[word_count_] = bits;
    return word_count_++;
  }

  [[nodiscard]] LateLengths::Length length_of(const Node& node, int axis) const {
    return axis < 0 ? LateLengths::Length{} : lengths_.of(node.position, axis);
  }

  void write(Entry& entry) {
    const Node& node = *entry.node;
    std::int64_t* const header = next_++;
    write_shape(entry);
    for (const Ref& operand : node.operands) put(position_of(operand));
    write_attribute(entry);
    *header = std::bit_cast<std::int64_t>(entry.header);
  }

  void write_shape(Entry& entry) {
    const Dims& shape = entry.node->shape;
    bool has_rows = false;
    for (int axis = 0; axis < entry.header.rank; ++axis) {
      const LateLengths::Length length = length_of(*entry.node, axis);
      put(length.is_late() ? length.capacity : shape[axis]);
      if (length.is_late() && has_rows) entry.set(Header::Spaced);
      has_rows = has_rows || shape[axis] > 1;
    }
  }

  void write_attribute(Entry& entry) {
    const Node& node = *entry.node;
    switch (node.op) {
      case Op::Data: return write_storage(entry);
      case Op::Const: return put(add_word(std::get<detail::Bits>(node.attribute)));
      case Op::View:
      case Op::Paste: return write_picks(entry, node.op == Op::View ? node : as_node(node.operands[1]));
      case Op::Wrap:
      case Op::Clamp:
      case Op::Mirror:
      case Op::Symmetric: return write_extension(node);
      case Op::Reduce:
      case Op::Scan:
      case Op::Order:
      case Op::Attend:
      case Op::Gather:
      case Op::Check:
      case Op::Scatter: {
        const auto& along = std::get<detail::Along>(node.attribute);
        put(along.axes, static_cast<std::int64_t>(along.fold), std::bit_cast<std::int64_t>(along.operation));
        if (node.op == Op::Reduce) write_lengths(entry);
        return;
      }
      case Op::Call: return put(std::bit_cast<std::int64_t>(std::get<const detail::UserFunction*>(node.attribute)));
      case Op::Routine: {
        const detail::RoutineUse& use = std::get<detail::RoutineNode>(node.attribute).use;
        put(std::bit_cast<std::int64_t>(use.routine));
        for (const std::int64_t option : use.options) put(option);
        return write_lengths(entry);
      }
      case Op::Result:
      case Op::State: return put(std::get<detail::ResultNumber>(node.attribute).number);
      case Op::Loop: return write_loop(std::get<detail::LoopNode>(node.attribute));
      case Op::Argument: {
        const auto& argument = std::get<detail::LoopArgument>(node.attribute);
        return put(argument.operand, argument.along);
      }
      default: return;
    }
  }

  [[gnu::noinline]] void write_loop(const detail::LoopNode& loop) {
    put(word_count_, std::ssize(loop.key));
    next_ = std::ranges::copy(loop.key, next_).out;
    for (const detail::Bits& word : loop.words) add_word(word);
  }

  void write_storage(Entry& entry) {
    const detail::Storage& storage = entry.node->storage();
    if (!storage.foreign_strides) return;
    entry.set(Header::Foreign);
    put(alignment_of(std::bit_cast<std::uintptr_t>(storage.buffer.get()), 16));
    for (const std::int64_t stride : *storage.foreign_strides) put(stride);
  }

  void put_late_pick(const Pick& pick, int word, std::uint8_t alignment = 1, int length = -1) {
    put(late_pick + pick.axis, word, pick.step, alignment, length);
  }

  /// `part` is the view itself, or the patch of a paste.
  void write_picks(Entry& entry, const Node& part) {
    const Node& node = *entry.node;
    const Node& array = as_node(node.operands[0]);
    const Picks& picks = picks_of(node);
    // The two sides of `a(i) += x` share their words, which shows the planner that they are one place.
    const bool has_twin = entry.twin >= 0;
    int word = entry.first_word = has_twin ? entries_[entry.twin].first_word : word_count_;

    for (int axis = 0, rank = picks.size(); axis < rank; ++axis) {
      const Pick& pick = picks[axis];
      if (!starts_late(node, pick, array, axis, part)) {
        put(pick.axis, pick.start, pick.step);
        continue;
      }
      const LateLengths::Length length = length_of(part, pick.axis);
      const bool is_row = axis == rank - 1 && pick.axis >= 0;
      put_late_pick(pick, word++, is_row ? alignment_for(pick, part, length) : 1, length.word);
      if (!has_twin) add_word(detail::bits_of(pick.start));
    }
    put(entry.apart);
  }

  /// A start is in the key if it is one of a few, and the planner gains by knowing it.
  [[nodiscard]] bool starts_late(const Node& node, const Pick& pick, const Node& array, int axis,
                                 const Node& part) const {
    const std::int64_t whole = array.shape[axis];
    if (length_of(array, axis).is_late()) return count_of(pick, part.shape) != whole || pick.step != 1;
    if (length_of(part, pick.axis).is_late()) return true;
    if (trims_ends(pick, whole, part.shape)) return false;
    if (entries_[array.position].uses >= tuning::fewest_taps && is_tap(pick, whole, part.shape)) return false;
    const bool is_wall = entries_[array.position].is_step && lies_at_an_end(pick, whole, part.shape);
    const bool builds = node.op == Op::Paste && !node.writes;
    return !is_wall && !builds && !picks_channels(whole, part);
  }

  /// Of the start of a row, as far as that is worth a plan.
  static std::uint8_t alignment_for(const Pick& pick, const Node& part, const LateLengths::Length& length) {
    if (length.changes) return pick.start == 0 ? 8 : 1;
    return part.size() >= tuning::aligned_slice ? alignment_of(pick.start, 8) : 1;
  }

  /// A roll by more than a stencil's reach is bound at launch, as it is likely to be another in the next turn.
  void write_extension(const Node& node) {
    for (const Pick& pick : picks_of(node)) {
      const std::int64_t extent = node.shape[pick.axis];
      const std::int64_t nearest = pick.start > extent / 2 ? pick.start - extent : pick.start;
      if (pick.start <= 0 || std::abs(nearest) <= tuning::wall_depth) {
        put(pick.axis, nearest, pick.step);
      } else {
        put_late_pick(pick, add_word(detail::bits_of(pick.start)));
      }
    }
  }

  /// Those of the terms of a fold. A product's have the axes of its first operand, and then its own last.
  void write_lengths(Entry& entry) {
    const Node& node = *entry.node;
    const Node& terms = as_node(node.operands[0]);
    std::int64_t* const first = next_;
    for (int axis = 0; axis < terms.shape.size(); ++axis) put(length_of(terms, axis).word);
    if (node.op == Op::Routine) put(length_of(node, node.shape.size() - 1).word);
    if (std::all_of(first, next_, [](std::int64_t word) { return word < 0; })) {
      next_ = first;
    } else {
      entry.set(Header::LateLengths);
    }
  }

  std::span<Entry> entries_;
  const Lengths& lengths_;
  std::int64_t* next_ = nullptr;
  detail::Bits* words_ = nullptr;
  int word_count_ = 0;
};

}  // namespace

void encode(std::span<Entry> entries, Bounds bounds, const LateLengths* late, Encoding& encoding) {
  if (late == nullptr) return Encoder(entries, NoLateLengths{}).write_all(bounds, encoding);
  Encoder(entries, *late).write_all(bounds, encoding);
}

}  // namespace fusemat::plan
