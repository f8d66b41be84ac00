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

/// Lines too long for one block, or just short enough, in numbers around those that fill the device.
Dims long_lines_shape(Dice& dice, std::int64_t most, int multiprocessors) {
  const std::int64_t length =
      dice.one_of({4096, 8192, 16'384, 16'384, 20'000, 32'768, 40'000, 131'072, 140'000}) + dice.one_of({0, 0, 1, 4});
  const int for_clusters = std::max(2, multiprocessors / 4);
  const std::int64_t lines = dice.one_of({1, 3, 16, for_clusters, for_clusters, for_clusters + 1, 4 * multiprocessors});
  const std::int64_t fitting = std::min(lines, most / length);
  return dice.percent(75) ? Dims{fitting, length} : Dims{length, fitting};
}

/// Extents with many factors, which can be regrouped in many ways.
Dims chain_shape(Dice& dice) {
  Dims shape;
  for (const std::int64_t most = dice.one_of({50, 1000, 1000, 10'000}); shape.size() < 4;) {
    const std::int64_t extent = dice.one_of({2, 3, 4, 6, 7, 12, 32, 35, 64, 120, 512});
    if (!shape.empty() && element_count(shape) * extent > most) break;
    shape.push_back(extent);
  }
  return shape;
}

/// The shape that a program starts from, and a move that it is sure to make.
struct Theme {
  Dims shape;
  Id (Moves::*move)(Id) = nullptr;
};

/// A real card's thresholds lie at millions of elements, which the interpreter can afford only now and then.
Theme any_theme(Dice& dice, int multiprocessors) {
  const bool is_card = multiprocessors > 8;
  const int choice = dice.below(1000);
  if (choice < 15) return {any_shape(dice, dice.one_of({1, 2, 2, 3}), 200, multiprocessors), &Moves::loop};
  if (choice < (is_card ? 30 : 75)) return {sweep_shape(dice, multiprocessors), &Moves::stencil};

  const auto folding = dice.one_of({&Moves::fold, &Moves::row_program, &Moves::row_program, &Moves::scan});
  if (choice >= 930) {
    const std::int64_t most = is_card ? (choice >= 990 ? 36'000L : 5'500L) * multiprocessors : 300'000;
    return {long_lines_shape(dice, std::max<std::int64_t>(most, 150'000), multiprocessors), folding};
  }
  if (is_card && choice >= 920) {
    return {any_shape(dice, 2, 17'000L * multiprocessors, multiprocessors), dice.one_of({folding, &Moves::any_move})};
  }
  const std::int64_t elements = dice.one_of({8, 60, 200, 200, 1000, 1000, 5000, 5000, 20'000, 20'000, 70'000, 200'000});
  const int rank = elements > 20'000 ? dice.one_of({1, 2, 2, 2, 3, 3})
                                     : dice.one_of({0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8});
  return {any_shape(dice, rank, elements, multiprocessors)};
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

Program generate(std::uint64_t seed, int multiprocessors, bool grown, const Mix& mix) {
  Dice dice(seed);
  const bool is_chain = Dice(seed, 1).percent(mix.chains);
  Theme theme = is_chain ? Theme{chain_shape(dice), &Moves::chain} : any_theme(dice, multiprocessors);
  if (!is_chain && Dice(seed, 2).percent(mix.simulations)) {
    const std::int64_t either = dice.percent(multiprocessors > 8 ? 97 : 50) ? 5000 : 24'000L * multiprocessors;
    theme = {simulation_shape(dice, mix.points != 0 ? mix.points : either), &Moves::simulation};
  }
  const bool has_product = !is_chain && Dice(seed, 4).percent(mix.products);
  if (has_product) theme = {product_shape(dice), &Moves::any_product};
  const bool has_body = !is_chain && !has_product && Dice(seed, 5).percent(mix.bodies);
  if (has_body) {
    const int rank = dice.one_of({0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4});
    theme = {any_shape(dice, rank, dice.one_of({60, 1000, 5000, 20'000}), multiprocessors), &Moves::loop_with_body};
  }
  const bool has_queries = Dice(seed, 3).percent(mix.queries);
  if (has_queries && (theme.move == &Moves::fold || theme.move == &Moves::scan)) theme.move = &Moves::any_query;
  Dims shape = theme.shape;
  if (grown) grow(shape);

  Moves moves;
  moves.dice = Dice(dice.next());
  moves.most_elements = std::max<std::int64_t>(element_count(shape) * 3 / 2, 2000);
  moves.unfused_percent = dice.percent(4) ? 15 : 0;
  moves.program.wide_indices = dice.percent(12);
  Id newest = moves.input(has_product ? product_type(moves.dice) : moves.any_type(), shape);
  moves.visible = {newest};

  const std::int64_t count = theme.move != nullptr ? dice.between(1, 3) : dice.between(2, 6);
  const std::int64_t themed_step = count > 1 && dice.percent(25) ? 1 : 0;
  for (std::int64_t step = 0; step < count; ++step) {
    moves.dice = Dice(dice.next());
    const Id old = moves.dice.one_of(moves.visible);
    const bool has_shrunk = moves.size(newest) < element_count(shape) / 16;
    const Id x = dice.percent(has_shrunk ? 50 : 15) ? old : newest;
    auto usual = has_queries && dice.percent(40) ? &Moves::any_query : &Moves::any_move;
    if (has_body && dice.percent(25)) usual = &Moves::loop_with_body;
    newest = (moves.*(theme.move != nullptr && step == themed_step ? theme.move : usual))(x);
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
