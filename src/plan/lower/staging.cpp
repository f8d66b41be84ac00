#include "plan/lower/staging.hpp"

#include <algorithm>

namespace fusemat::plan {
namespace {

using Side = Axis::Side;

/// Makes one axis of the longest run of neighbours on each side, and has the others count as a batch. The columns are
/// the inner axis, or else the later one.
Builder with_one_axis_a_side(const Builder& lowered) {
  std::vector<Axis> runs;
  std::vector<int> run_of;
  for (const Axis& axis : lowered.kernel.axes) {
    const bool goes_on =
        !runs.empty() && axis.role == Axis::Role::Outer && axis.side != Side::None && axis.side == runs.back().side;
    goes_on ? void(runs.back().extent.literal *= axis.extent.literal) : runs.push_back(axis);
    run_of.push_back(static_cast<int>(runs.size()) - 1);
  }
  std::vector<Axis*> kept;
  for (const Side side : {Side::Rows, Side::Columns}) {
    const auto merit = [&](const Axis& axis) {
      return std::tuple(axis.side == side, axis.role == Axis::Role::Inner, axis.extent.literal);
    };
    Axis& best = *std::ranges::max_element(runs, {}, merit);
    if (best.side == side) kept.push_back(&best);
    for (Axis& other : runs) other.side = other.side == side && &other != &best ? Side::None : other.side;
  }
  std::ranges::sort(kept, std::greater<>{});
  for (Axis* axis : kept) axis->side = axis == kept.front() ? Side::Columns : Side::Rows;
  return rebuild(lowered, runs, run_of);
}

class Staging {
 public:
  Staging(const Builder& old, const jit::Target& target)
      : old_(old),
        kernel_(old.kernel),
        target_(target),
        rows_(kernel_.axis_along(Side::Rows)),
        columns_(kernel_.axis_along(Side::Columns)),
        built_(old.without_instructions(kernel_.axes)) {}

  std::optional<Builder> build() && {
    const int inner = kernel_.inner_axis();
    if (columns_ < 0 || (inner >= 0 && (inner != columns_ || rows_ < 0)) || !choose_tiles()) return {};
    std::vector<Index> forms(kernel_.size());
    for (Id id = 0; id < kernel_.size(); ++id) {
      if (kernel_[id].code == Code::Attend) {
        Instruction attend = kernel_[id];
        attend.operands = {built_.affine(forms[attend.operands[0]]), tile_of_values(attend)};
        forms[id] = index_of(built_.add(std::move(attend), old_.facts[id]));
      } else {
        forms[id] = is_staged_[id] ? index_of(tile_of(id, axes_followed_by(id))) : built_.add_again(old_, id, forms);
      }
    }
    if (!built_.kernel.has_tiles()) return {};
    return rebuild(built_, built_.kernel.axes);
  }

 private:
  using Followed = std::vector<std::array<int, 2>>;

  [[nodiscard]] bool varies_along(Id id, int axis) const {
    return axis >= 0 && (kernel_[id].varies & jit::axis_bits(axis)) != 0;
  }
  [[nodiscard]] bool varies_along_nested(Id id, Side side) const {
    for (int axis = 0; axis < kernel_.axis_count(); ++axis) {
      const Axis& own = kernel_.axes[axis];
      if (own.role == Axis::Role::Nested && own.side == side && varies_along(id, axis)) return true;
    }
    return false;
  }

  /// Walks from the stores down to the first values that are shared.
  bool choose_tiles() {
    is_staged_.resize(kernel_.size());
    std::vector<bool> reached(kernel_.size());
    std::vector<bool> is_absorbed(kernel_.size());  // into the step that accumulates
    for (Id id = kernel_.size() - 1; id >= 0; --id) {
      const Instruction& own = kernel_[id];
      if (!reached[id] && own.code != Code::Store) continue;
      if (varies_along_nested(id, Side::Depth) && handles_elements(own.code) && !is_absorbed[id]) {
        is_staged_[id] = !varies_along_nested(id, Side::None) && is_shared(id);
        if (is_staged_[id]) continue;
        if (own.code == Code::Load && kernel_.axis_along(Side::Values) < 0) return false;
      }
      if (own.code == Code::Reduce && kernel_.axes[own.axis].side == Side::Depth) {
        const Instruction& term = kernel_[own.operands[0]];
        is_absorbed[own.operands[0]] = is_among(term.op, Op::Multiply, Op::Square);
        const bool on_matrix_units = built_.kernel.axes[own.axis].on_matrix_units = suits_matrix_units(own);
        for (const Id factor : term.operands) is_absorbed[factor] = on_matrix_units;
      }
      own.for_each_input([&](Id input) { reached[input] = reached[input] || own.code != Code::Attend; });
      if (own.code == Code::Attend) reached[own.operands[0]] = true;
    }
    return true;
  }

  [[nodiscard]] bool is_shared(Id id) const {
    const auto slides = [](const std::array<int, 2>& axes) { return axes[1] >= 0; };
    return !varies_along(id, columns_) || (rows_ >= 0 && !varies_along(id, rows_)) ||
           std::ranges::any_of(axes_followed_by(id), slides);
  }

  [[nodiscard]] bool suits_matrix_units(const Instruction& sum) const {
    const Instruction& term = kernel_[sum.operands[0]];
    if (!target_.has_matrix_units() || sum.fold != Fold::Sum || sum.type != DType::Float32 || sum.axes > 1 ||
        sum.operands.size() > 1 || !kernel_.axes[sum.axis].sequential || term.op != Op::Multiply)
      return false;
    const auto is_factor = [&](Id widened, int side) {
      if (kernel_[widened].op != Op::Cast || !is_half(kernel_[kernel_[widened].operands[0]].type)) return false;
      return axes_followed_by(widened) == Followed{{side, -1}, {sum.axis, -1}};
    };
    const auto [a, b] = std::pair(term.operands[0], term.operands[1]);
    return ((is_factor(a, rows_) && is_factor(b, columns_)) || (is_factor(a, columns_) && is_factor(b, rows_))) &&
           kernel_[kernel_[a].operands[0]].type == kernel_[kernel_[b].operands[0]].type;
  }

  /// One axis, or the two whose places it adds up, for each axis of a tile of `id`.
  [[nodiscard]] Followed axes_followed_by(Id id) const {
    Followed followed;
    for (int axis = 0; axis < kernel_.axis_count(); ++axis) {
      const Side side = kernel_.axes[axis].side;
      if (!varies_along(id, axis) || (kernel_.axes[axis].role == Axis::Role::Nested && side != Side::Depth)) continue;
      const auto slides = [&](const std::array<int, 2>& axes) {
        return axes[1] < 0 && kernel_.axes[axes[0]].side != Side::Depth && find_sliding(old_, axes[0], axis)[id];
      };
      const auto window = side == Side::Depth ? std::ranges::find_if(followed, slides) : followed.end();
      window == followed.end() ? followed.push_back({axis, -1}) : void((*window)[1] = axis);
    }
    std::erase_if(followed, [&](const auto& axes) { return axes[1] < 0 && kernel_.axes[axes[0]].side == Side::None; });
    return followed;
  }

  /// Computes `id` again over new staging axes, and has `finish` make what goes in the tile of that.
  Id tile_of(Id id, const Followed& followed, std::optional<DType> type = {}) {
    const int first = built_.kernel.axis_count();
    std::map<int, Index> places;
    for (const auto [axis, tap] : followed) {
      const std::int64_t extent = old_.extent(axis) + (tap < 0 ? 0 : old_.extent(tap) - 1);
      places[tap] = {};
      places[axis] =
          built_.coordinate(built_.add_axis({.role = Axis::Role::Staging, .extent = {extent}, .follows = {axis, tap}}));
    }
    std::vector<bool> needed(id + 1);
    needed[id] = true;
    for (Id at = id; at >= 0; --at) {
      if (needed[at]) kernel_[at].for_each_input([&](Id input) { needed[input] = true; });
    }
    std::vector<Index> forms(id + 1);
    for (Id at = 0; at <= id; ++at) {
      if (!needed[at]) continue;
      const bool is_followed = kernel_[at].code == Code::Coord && places.contains(kernel_[at].axis);
      forms[at] = is_followed ? places[kernel_[at].axis] : built_.add_again(old_, at, forms);
    }
    const Id element = built_.apply(Op::Cast, type.value_or(kernel_[id].type), {built_.affine(forms[id])});
    return built_.add({.code = Code::Tile,
                       .type = built_.kernel[element].type,
                       .operands = {element},
                       .axis = first,
                       .axes = static_cast<int>(followed.size())},
                      {.origin = old_.facts[id].origin});
  }

  Id tile_of_values(const Instruction& attend) {
    const Id values = attend.operands[1];
    const bool stays_narrow = target_.has_matrix_units() && is_half(kernel_[values].type);
    built_.kernel.axes[columns_].on_matrix_units = stays_narrow;
    return tile_of(values, {{columns_, -1}, {kernel_.axis_along(Side::Values), -1}},
                   stays_narrow ? kernel_[values].type : attend.type);
  }

  const Builder& old_;
  const jit::Kernel& kernel_;
  const jit::Target& target_;
  int rows_, columns_;
  Builder built_;
  std::vector<bool> is_staged_;
};

}  // namespace

std::vector<bool> find_sliding(const Builder& builder, int axis, int tap) {
  const Id along = builder.find(Code::Coord, axis);
  const Id within = builder.find(Code::Coord, tap);
  std::vector<bool> slides;
  for (const Instruction& own : builder.kernel.instructions) {
    const auto is_place = [&](Id id) { return id == along || id == within; };
    slides.push_back(!is_place(static_cast<Id>(slides.size())) &&
                     stride_of(own.index, along) == stride_of(own.index, within) &&
                     std::ranges::none_of(own.operands, is_place));
    own.for_each_input([&](Id input) { slides.back() = slides.back() && (slides[input] || is_place(input)); });
  }
  return slides;
}

std::optional<Builder> stage_operands(const Builder& lowered, const jit::Target& target) {
  if (lowered.kernel.axis_along(Side::Columns) < 0) return {};
  const Builder merged = with_one_axis_a_side(lowered);
  return Staging(merged, target).build();
}

}  // namespace fusemat::plan
