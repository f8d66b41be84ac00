#include "simulation.hpp"

#include <algorithm>
#include <cmath>

namespace differential {
namespace {

constexpr std::int64_t shortest_grid_axis = 36;

class Simulation {
 public:
  Simulation(Writer& writer, Id start)
      : w_(writer), dice_(writer.dice), shape_(writer.shape(start)), type_(writer.type(start)) {
    // A border that is no extension is a wall, which the step leaves as it is.
    const bool is_walled = dice_.percent(45);
    for (int axis = 0; axis < shape_.size(); ++axis) {
      const bool is_grid = shape_[axis] >= shortest_grid_axis;
      (is_grid ? grid_ : channels_).push_back(axis);
      reach_.push_back(is_grid ? dice_.one_of({0, 1, 1, 1, 1, 1, 1, 2}) : 0);
      borders_.push_back(is_walled && dice_.percent(85) ? Op::Paste
                                                        : dice_.one_of({Op::Wrap, Op::Wrap, Op::Wrap, Op::Clamp,
                                                                        Op::Mirror, Op::Symmetric, Op::Const}));
    }
    fields_ = {w_.hold(start, Hold::Array)};
    for (int more = dice_.one_of({0, 0, 0, 1, 1, 2}); more > 0; --more) fields_.push_back(w_.input(type_, shape_));
    Dims profile = Dims::filled(shape_.size(), 1);
    for (const int axis : grid_) profile[axis] = dice_.percent(60) ? shape_[axis] : 1;
    coefficient_ = w_.input(type_, profile);
  }

  Id run() {
    const std::uint64_t turn_seed = dice_.next();
    std::vector<Id> results = w_.visible;
    for (auto turn = dice_.between(1, 7); turn > 0; --turn) {
      dice_ = Dice(turn_seed);
      w_.visible.clear();
      for (Id& field : fields_) {
        const Id before = field;
        field = w_.hold(stepped(field), Hold::Assigned);
        for (int walls = dice_.one_of({0, 0, 1, 2, 4}); walls > 0; --walls)
          field = w_.hold(with_wall(field), Hold::Assigned);
        if (dice_.percent(35)) results.push_back(w_.hold(record(field, before), Hold::Array));
      }
    }
    // Values that are only held may be dropped, which would leave the records untested.
    std::vector<Id> records(results.begin() + static_cast<std::ptrdiff_t>(outside_), results.end());
    records.insert(records.end(), fields_.begin(), fields_.end());
    w_.add({.action = Action::Eval, .operands = records});
    for (const Id id : records) w_.add({.action = Action::Read, .operands = {id}});
    w_.visible.assign(results.begin(), results.begin() + static_cast<std::ptrdiff_t>(outside_));
    return fields_[0];
  }

 private:
  Id mixed(Id a, Id b) {
    return w_.cast(w_.map(type_ == DType::Bool ? Op::BitXor : dice_.one_of({Op::Add, Op::Subtract}), {a, b}), type_);
  }
  Id scaled(Id a, Id factor) { return w_.cast(w_.map(Op::Multiply, {a, factor}), type_); }

  Id extended(Id x, Op op, int axis, std::int64_t start, std::int64_t extent) {
    const Dims shape = replace_axis(w_.shape(x), axis, {extent});
    if (op != Op::Const)
      return w_.add({.action = Action::Extend,
                     .type = type_,
                     .shape = shape,
                     .operands = {x},
                     .op = op,
                     .axis = axis,
                     .extent = start});
    Part box = whole_of(w_.shape(x));
    box.picks[axis].start = -start;
    return w_.paste(Action::Build, w_.constant(type_, shape), x, box);
  }

  /// All but the walls.
  [[nodiscard]] Part inside() const {
    Part part = whole_of(shape_);
    for (const int axis : grid_) {
      if (borders_[axis] != Op::Paste) continue;
      part.picks[axis].start = reach_[axis];
      part.shape[axis] -= 2 * reach_[axis];
    }
    return part;
  }

  /// `x` around each point of the inside.
  Id neighbour(Id x) {
    Part part = inside();
    for (const int axis : grid_) {
      const std::int64_t reach = reach_[axis];
      const std::int64_t offset = dice_.percent(60) ? dice_.between(-reach, reach) : 0;
      if (offset == 0) continue;
      if (borders_[axis] == Op::Paste) {
        part.picks[axis].start += offset;
      } else if (borders_[axis] == Op::Wrap && dice_.percent(80)) {
        x = extended(x, Op::Wrap, axis, (offset + shape_[axis]) % shape_[axis], shape_[axis]);
      } else {
        x = extended(x, borders_[axis], axis, -reach, shape_[axis] + 2 * reach);
        part.picks[axis].start = reach + offset;
      }
    }
    return w_.view(x, part);
  }

  /// Something of `x` at each point, as a flux is.
  Id derived(Id x) {
    if (channels_.empty() || dice_.percent(30))
      return dice_.percent(50) ? scaled(x, coefficient_) : mixed(x, dice_.one_of(fields_));
    const int axis = dice_.one_of(channels_);
    if (dice_.percent(40) && !fusemat::detail::is_complex(type_))
      return mixed(x, w_.cast(w_.reduce(Fold::Max, w_.foldable(x, Fold::Max), 1U << axis), type_));
    Id stacked = w_.constant(type_, shape_);
    Part channel = whole_of(replace_axis(shape_, axis, {1}));
    for (std::int64_t index = 0; index < shape_[axis]; ++index) {
      channel.picks[axis].start = (index + 1) % shape_[axis];
      const Id next = scaled(w_.view(x, channel), w_.constant(type_));
      channel.picks[axis].start = index;
      stacked = w_.paste(Action::Build, stacked, next, channel);
    }
    return stacked;
  }

  Id stepped(Id field) {
    const std::array sources{field, dice_.percent(40) ? derived(field) : field, dice_.one_of(fields_)};
    Id total = neighbour(sources[0]);
    for (auto count = dice_.between(2, 5); count > 0; --count) total = mixed(total, neighbour(dice_.one_of(sources)));
    if (dice_.percent(50)) total = scaled(total, w_.constant(type_));
    if (dice_.percent(15))
      total = w_.cast(w_.map(w_.mixing_op(type_), {total, w_.filling(type_, w_.shape(total))}), type_);
    return w_.shape(total) == shape_ ? total : w_.paste(Action::Write, dice_.one_of(fields_), total, inside());
  }

  /// A face, a layer, a line or a point. `across` is an axis along which it is thin.
  Part box(int across) {
    Part part = dice_.percent(25) ? inside() : whole_of(shape_);
    for (int axis = 0; axis < shape_.size(); ++axis) {
      if (axis != across && dice_.percent(80)) continue;
      const std::int64_t count = std::min<std::int64_t>(shape_[axis], dice_.one_of({1, 1, 1, 1, 2, 9}));
      const std::int64_t last = shape_[axis] - count;
      part.picks[axis].start = dice_.one_of({std::int64_t{0}, std::int64_t{0}, last, last, dice_.between(0, last)});
      part.shape[axis] = count;
    }
    return part;
  }

  Id with_wall(Id field) {
    if (grid_.empty()) return field;
    const int across = dice_.one_of(grid_);
    const Part part = box(across);
    const auto beside = [&](Id source) {
      Part from = part;
      std::int64_t& start = from.picks[across].start;
      const std::int64_t last = shape_[across] - part.shape[across];
      const std::int64_t inwards = 2 * start < last ? 1 : -1;
      start = dice_.percent(8) ? last - start
                               : std::clamp<std::int64_t>(start + inwards * dice_.one_of({0, 1, 1, 1, 2}), 0, last);
      return w_.view(source, from);
    };
    Id patch = dice_.percent(25) ? w_.filling(type_, part.shape) : beside(field);
    if (dice_.percent(30)) patch = mixed(patch, dice_.percent(50) ? w_.constant(type_) : beside(dice_.one_of(fields_)));
    return w_.paste(Action::Write, field, patch, part);
  }

  Id record(Id field, Id before) {
    if (!grid_.empty() && dice_.percent(50)) return w_.view(field, box(dice_.one_of(grid_)));
    const Fold fold = fusemat::detail::is_complex(type_) ? Fold::Sum : dice_.one_of({Fold::Sum, Fold::Max, Fold::Min});
    Id terms = dice_.percent(50) ? mixed(field, before) : field;
    if (dice_.percent(25)) terms = w_.view(terms, inside());
    return w_.reduce(fold, w_.foldable(terms, fold), (1U << shape_.size()) - 1, false);
  }

  Writer& w_;
  Dice& dice_;
  std::size_t outside_ = w_.visible.size();
  Dims shape_;
  DType type_;
  std::vector<int> grid_, channels_;
  std::vector<std::int64_t> reach_;
  std::vector<Op> borders_;
  std::vector<Id> fields_;
  Id coefficient_ = 0;
};

}  // namespace

Dims simulation_shape(Dice& dice, std::int64_t elements) {
  const int rank = dice.one_of({1, 2, 2, 2, 2, 3, 3});
  const std::int64_t channels = dice.one_of({1, 1, 1, 2, 3});
  const std::int64_t points = elements / channels;
  const auto side = static_cast<std::int64_t>(std::pow(static_cast<double>(points), 1.0 / rank));
  Dims shape;
  while (shape.size() < rank) {
    const std::int64_t extent = std::max(shortest_grid_axis, dice.between(side * 2 / 3, side * 3 / 2));
    shape.push_back(dice.percent(50) ? extent / 4 * 4 : extent);
  }
  if (channels == 1) return shape;
  const int axis = dice.percent(65) ? 0 : rank - 1;
  return replace_axis(shape, axis, axis == 0 ? Dims{channels, shape[axis]} : Dims{shape[axis], channels});
}

Id simulate(Writer& writer, Id start) { return Simulation(writer, start).run(); }

}  // namespace differential
