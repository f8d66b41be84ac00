#include "generate.hpp"

#include "moves.hpp"

namespace differential {
namespace {

/// An extent up to `most`, at or beside one at which the planner changes its mind.
std::int64_t any_extent(Dice& dice, std::int64_t least, std::int64_t most, int multiprocessors) {
  std::vector<std::int64_t> thresholds{3, 6, 12, 24, 48, 100, 300, 1000, 5000};
  for (std::int64_t power = 2; power <= most; power *= 2) thresholds.push_back(power);
  for (const std::int64_t each : {4, 8, 256, 2048, 4096, 8192}) thresholds.push_back(each * multiprocessors);
  std::erase_if(thresholds, [&](std::int64_t extent) { return extent < least || extent > most; });
  if (thresholds.empty()) return std::max<std::int64_t>(most, 1);
  const std::int64_t threshold = dice.one_of(thresholds);
  return threshold + dice.one_of({-1, 0, 0, 0, 1, 1, 4});
}

Dims any_shape(Dice& dice, int rank, std::int64_t elements, int multiprocessors) {
  Dims shape;
  for (int left = rank; left > 0; --left) {
    const std::int64_t room = elements / element_count(shape);
    const std::int64_t most = left > 2 ? std::min<std::int64_t>(room / left, left > 3 ? 4 : 40) : room;
    shape.push_back(dice.percent(5) ? 1 : any_extent(dice, left == 1 ? room / 3 : 1, most, multiprocessors));
  }
  dice.shuffle(shape);
  return shape;
}

/// Just large enough for a GPU to sweep, with rows and columns that end anywhere in a strip.
Dims sweep_shape(Dice& dice, int multiprocessors) {
  const std::int64_t batch = dice.one_of({1, 1, 1, 2, 3});
  const std::int64_t columns = dice.one_of<std::int64_t>({70, 96, 128, 129, 250, 256, 516, dice.between(70, 700)});
  const std::int64_t rows = std::max<std::int64_t>(32, 17'500L * multiprocessors / batch / columns) + dice.below(40);
  return batch == 1 ? Dims{rows, columns} : Dims{batch, rows, columns};
}

/// Long axes grow by a step that keeps their alignment, so that most kernels serve again with other arguments.
void grow(Dims& shape) {
  if (shape.empty()) return;
  std::int64_t& longest = *std::ranges::max_element(shape);
  longest += longest > 32 ? 16 : 4;
}

/// Evaluates what is left. Each value is dropped, evaluated with the others, or read afterwards, or only held.
void finish(Moves& moves, Id result) {
  std::vector<Id> together{result};
  std::vector<Id> afterwards;
  std::vector<Id> held;
  for (const Id id : moves.visible) {
    const bool is_free_to_read = moves.program[id].action == Action::Input;
    const int choice = moves.dice.below(100);
    if (choice < (is_free_to_read ? 50 : 8)) {
      afterwards.push_back(id);
    } else if (choice < 40) {
      together.push_back(id);
    } else if (choice < 50) {
      held.push_back(id);
    }
  }
  moves.dice.shuffle(together);
  for (Id& id : together) id = moves.hold(id, Hold::Array);
  moves.add({.action = Action::Eval, .operands = together});
  together.insert(together.end(), afterwards.begin(), afterwards.end());
  for (const Id id : together) moves.add({.action = Action::Read, .operands = {id}});
  if (!held.empty()) moves.add({.action = Action::Keep, .operands = held});
}

}  // namespace

Program generate(std::uint64_t seed, int multiprocessors, bool grown) {
  Dice dice(seed);
  const bool is_card = multiprocessors > 8;
  const int theme = dice.below(1000);
  const bool sweeps = theme < (is_card ? 15 : 60);
  const bool loops = theme >= 980;
  const bool is_huge = is_card && theme >= 965 && !loops;

  const std::int64_t usual = dice.one_of({8, 60, 200, 200, 1000, 1000, 5000, 5000, 20'000, 20'000, 70'000, 300'000});
  const std::int64_t elements = loops ? 200 : (is_huge ? dice.one_of({9'000L, 34'000L}) * multiprocessors : usual);
  const int rank = elements > 20'000 ? dice.one_of({1, 2, 2, 2, 2, 3})
                                     : dice.one_of({0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8});
  Dims shape = sweeps ? sweep_shape(dice, multiprocessors) : any_shape(dice, rank, elements, multiprocessors);
  if (grown) grow(shape);

  Moves moves;
  moves.dice = Dice(dice.next());
  moves.most_elements = std::max<std::int64_t>(element_count(shape) * 3 / 2, 2000);
  moves.loop_weight = dice.one_of({300, 2300, 3600});
  moves.unfused_percent = dice.percent(4) ? 15 : 0;
  moves.program.wide_indices = dice.percent(12);
  Id newest = moves.input(moves.any_type(), shape);
  moves.visible = {newest};

  const auto count = is_huge || sweeps ? dice.between(1, 3) : dice.between(2, 6);
  const auto themed = dice.below(sweeps ? (count + 2) / 2 : count) / (sweeps ? 2 : 1);
  for (std::int64_t step = 0; step < count; ++step) {
    moves.dice = Dice(dice.next());
    const Id old = moves.dice.one_of(moves.visible);
    const bool has_shrunk = moves.size(newest) < element_count(shape) / 16;
    const Id x = dice.percent(has_shrunk ? 50 : 15) ? old : newest;
    if (step == themed && (sweeps || loops)) {
      newest = sweeps ? moves.stencil(x) : moves.loop(x);
    } else {
      newest = moves.any_move(x);
    }
    newest = moves.hold(newest, dice.one_of({Hold::Formula, Hold::Formula, Hold::Array, Hold::Array, Hold::Assigned}));
    moves.visible.push_back(newest);
    if (const int choice = dice.below(100); choice < 6) {
      moves.add({.action = choice < 4 ? Action::Read : Action::Eval, .operands = {dice.one_of(moves.visible)}});
    }
  }
  moves.visible.pop_back();
  finish(moves, newest);
  return std::move(moves.program);
}

}  // namespace differential
