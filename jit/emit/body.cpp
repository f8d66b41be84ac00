#include "jit/emit/body.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>

#include "jit/emit/attention.hpp"
#include "jit/emit/recurrence.hpp"
#include "jit/emit/reduction.hpp"
#include "jit/emit/scan.hpp"
#include "jit/emit/stages.hpp"
#include "jit/emit/statements.hpp"
#include "jit/emit/tiles.hpp"
#include "jit/emit/turns.hpp"

namespace fusemat::jit {
namespace {

using Ids = std::vector<Id>;

template <class Predicate>
Ids those_of(Ids ids, Predicate predicate) {
  std::erase_if(ids, std::not_fn(predicate));
  return ids;
}

Ids joined(Ids a, const Ids& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

class Body {
 public:
  explicit Body(Context& context)
      : c_(context),
        kernel_(context.kernel),
        inner_(kernel_.inner_axis()),
        phases_(kernel_.phases()),
        stored_(kernel_.size()) {
    for (int axis = 0; axis < kernel_.axis_count(); ++axis) {
      if (kernel_.axes[axis].looped || kernel_.axes[axis].role == Axis::Role::Staging) closed_ |= axis_bits(axis);
    }
  }

  void write() {
    Ids all(kernel_.size());
    std::iota(all.begin(), all.end(), 0);
    const auto stores_total = [&](Id id) { return kernel_[kernel_[id].operands[0]].code == Code::Total; };
    Ids roots = those_of(with_code(all, Code::Store), std::not_fn(stores_total));
    const Ids totals = with_code(all, Code::Total);
    c_.geometry.locate_thread();
    declare_stages(c_);
    if (roots.size() == 1) leave_unless_scattering(kernel_[roots[0]]);
    for (const Id delay : with_code(all, Code::Delay)) roots.push_back(kernel_[delay].operands[0]);
    std::deque<Reduction> reductions;
    for (const Id total : totals) reductions.emplace_back(c_, total);
    const auto each = [&](void (Reduction::*step)()) { std::ranges::for_each(reductions, step); };

    std::vector<int> looped;
    for (int axis = 0; axis < kernel_.axis_count(); ++axis) {
      if (kernel_.axes[axis].looped && kernel_.axes[axis].role == Axis::Role::Outer) looped.push_back(axis);
    }
    std::ranges::sort(looped, std::greater<>{}, [&](int axis) { return kernel_.axes[axis].rank; });
    for (const int axis : looped) {
      hoist(with_inputs_of(totals, roots));
      open(axis);
    }
    c_.text.paragraph();
    const int vector = kernel_.vector_axis;
    if (vector >= 0 && vector != inner_ && kernel_.axes[vector].peeled) {
      write_turn(vector, [&] { produce(roots); });
    } else {
      each(&Reduction::begin_turn);
      produce(roots, totals);
      each(&Reduction::end_turn);
    }
    advance_delays(c_);
    c_.text.close(looped.size());
    if (!totals.empty()) {
      each(&Reduction::combine_in_block);
      combine_in_last_block(kernel_[totals[0]], each);
      each(&Reduction::define_result);
      produce(those_of(with_code(all, Code::Store), stores_total));
    }
    if (c_.cluster_slots > 0) {
      c_.text.paragraph("No block may leave while another can still read its shared memory.");
      c_.text.line("fm::sync_cluster();");
    }
  }

 private:
  [[nodiscard]] Ids with_code(const Ids& ids, Code code) const {
    return those_of(ids, [&](Id id) { return kernel_[id].code == code; });
  }
  [[nodiscard]] Ids with_inputs_of(const Ids& folds, Ids ids) const {
    for (const Id fold : folds) ids = joined(std::move(ids), c_.inputs[fold]);
    return ids;
  }

  [[nodiscard]] bool can_run(Id id) const { return (kernel_[id].varies & closed_) == 0; }
  [[nodiscard]] bool varies_along(Id id, int axis) const { return (kernel_[id].varies & axis_bits(axis)) != 0; }

  /// What is still to be written for `roots`, in order.
  [[nodiscard]] Ids needed(const Ids& roots) const {
    std::vector<bool> wanted(kernel_.size());
    for (const Id root : roots) wanted[root] = true;
    Ids ids;
    for (Id id = kernel_.size() - 1; id >= 0; --id) {
      if (!wanted[id] || c_.definitions[id] || stored_[id]) continue;
      ids.push_back(id);
      for (const Id input : c_.inputs[id]) wanted[input] = true;
    }
    std::ranges::reverse(ids);
    return ids;
  }

  /// A GPU's thread whose elements all go to one row has nothing to do if that is left out.
  void leave_unless_scattering(const Instruction& store) {
    if (!store.scatters || store.fold == Fold::Replace || store.guard == no_id || !c_.geometry.on_gpu() ||
        kernel_.tally.slots > 0)
      return;
    if (!can_run(store.guard) || !c_.geometry.loops(kernel_[store.guard].varies).empty()) return;
    produce({store.guard});
    c_.text.line("if ({}) return;", prefix('!', c_[store.guard]));
  }

  void open(int axis, bool fetches_tiles = false) {
    c_.geometry.open_turns(axis, fetches_tiles);
    closed_ &= ~axis_bits(axis);
  }

  /// Writes all that `roots` need and that no unopened loop affects.
  void hoist(const Ids& roots) {
    produce(those_of(needed(roots), [&](Id id) { return can_run(id) && kernel_[id].code != Code::Store; }));
  }

  /// Writes `roots` and all that they need. The reductions in `accumulating` only take in the current points.
  void produce(const Ids& roots, const Ids& accumulating = {}) {
    const Ids sources = with_inputs_of(accumulating, roots);
    const auto ready = [&](Code code) {
      return those_of(with_code(needed(sources), code), [&](Id id) { return can_run(id); });
    };
    for (const Id attention : ready(Code::Attend)) attend(attention);
    if (const Ids tiles = ready(Code::Tile); !tiles.empty()) fill(tiles);
    for (Ids loops; loops = ready(Code::Recur), !loops.empty();) recur(loops[0]);
    for (Ids folds; folds = ready(Code::Reduce), !folds.empty();)
      kernel_[folds[0]].axis == inner_ ? run_phase(folds, roots) : reduce({folds[0]}, {});

    const Ids in_own_pass = those_of(roots, [&](Id id) { return !can_run(id) && !stored_[id]; });
    if (!in_own_pass.empty()) pass_over(inner_, in_own_pass, [&] { produce(in_own_pass); });

    Ids ids = joined(needed(sources), accumulating);
    std::ranges::sort(ids);
    write_statements(c_, ids);
    for (const Id store : with_code(ids, Code::Store)) stored_[store] = true;
  }

  /// Runs the earliest inner reductions together. The last pass also takes the stores, if it has all they need, and in
  /// any case those that park a value.
  void run_phase(const Ids& folds, const Ids& roots) {
    const int phase = phases_[folds[0]];
    const Ids stores = those_of(with_code(roots, Code::Store), [&](Id id) { return varies_along(id, inner_); });
    const bool is_last = std::ranges::all_of(folds, [&](Id id) { return phases_[id] <= phase; });
    const bool has_all = std::ranges::all_of(stores, [&](Id id) { return phases_[id] < phase; });
    reduce(those_of(folds, [&](Id id) { return kernel_[id].axis == inner_ && phases_[id] == phase; }),
           those_of(stores, [&](Id id) { return is_last && (has_all || kernel_[id].parks); }));
  }

  void reduce(const Ids& folds, const Ids& stores) {
    const int axis = kernel_[folds[0]].axis;
    if (kernel_.axes[axis].looped) hoist(with_inputs_of(folds, stores));
    if (kernel_[folds[0]].operands.size() > 1) produce({kernel_[folds[0]].operands[1]});

    c_.text.paragraph();
    std::deque<Reduction> reductions;
    for (const Id fold : folds) reductions.emplace_back(c_, fold);
    const auto each = [&](void (Reduction::*step)()) { std::ranges::for_each(reductions, step); };
    if (kernel_.axes[axis].looped) {
      pass_over(axis, with_inputs_of(folds, stores), [&] {
        each(&Reduction::begin_turn);
        produce(stores, folds);
        each(&Reduction::end_turn);
      });
    } else {
      produce(stores, folds);
    }
    each(&Reduction::combine_in_block);
    if (kernel_.axes[axis].blocks == Axis::Blocks::Cluster) each(&Reduction::combine_in_cluster);
    if (kernel_.axes[axis].blocks == Axis::Blocks::Grid && axis == inner_)
      combine_in_last_block(kernel_[folds[0]], each);
    each(&Reduction::define_result);
    c_.text.paragraph();
  }

  void attend(Id id) {
    hoist(c_.inputs[id]);
    Attention attention(c_, id);
    pass_over(inner_, c_.inputs[id], [&] {
      produce(c_.inputs[id]);
      attention.take_turn();
    });
    attention.define_result();
  }

  void recur(Id id) {
    const Instruction& own = kernel_[id];
    hoist(c_.inputs[id]);
    Recurrence loop(c_, id);
    loop.open();
    closed_ &= ~axis_bits(own.axis);
    write_turn(own.axis, [&] {
      loop.begin_turn();
      if (own.guard != no_id) {
        produce({own.guard});
        loop.leave_if_all_have_stopped();
      }
      produce(loop.next_values());
      loop.end_turn();
    });
    closed_ |= axis_bits(own.axis);
    loop.close();
  }

  /// Has the block compute `tiles`. With `meanwhile` they are those of the next turn, and it runs while they load.
  void fill(const Ids& tiles, const std::function<void()>& meanwhile = {}) {
    c_.text.paragraph(meanwhile ? "The next turn's tiles are on their way while this turn uses its own." : "");
    const Varies closed = closed_;
    for (const Id tile : tiles) {
      locate_tile(c_, tile);
      closed_ &= ~kernel_[tile].works_along();
    }
    const Ids copied = those_of(tiles, [&](Id tile) { return is_plain_copy(kernel_, kernel_[tile]); });
    const Ids computed = those_of(tiles, [&](Id tile) { return !is_plain_copy(kernel_, kernel_[tile]); });
    produce(with_inputs_of(with_inputs_of(copied, {}), {}));
    for (const Id tile : copied) copy_to_tile(c_, tile);
    if (meanwhile) produce(with_code(needed(computed), Code::Load));
    for (const Id tile : tiles) define_tile(c_, tile);
    if (meanwhile) meanwhile();
    produce({}, computed);
    if (c_.geometry.on_gpu()) c_.text.line("fm::finish_tiles();");
    closed_ = closed;
    c_.text.paragraph();
  }

  using Each = std::function<void(void (Reduction::*)())>;

  /// One loop over the turns of `axis`, in each of which `write` needs `sources`.
  void pass_over(int axis, const Ids& sources, const std::function<void()>& write) {
    hoist(sources);
    const Ids scans = axis == inner_ ? with_code(needed(sources), Code::Scan) : Ids{};
    for (const Id scan : scans) declare_carry(c_, scan);
    for (const Id id : axis == inner_ ? with_code(needed(sources), Code::Recur) : Ids{}) {
      if (Recurrence loop(c_, id); loop.walks()) loop.declare_carries();
    }

    const Ids tiles = those_of(with_code(needed(sources), Code::Tile),
                               [&](Id tile) { return fetched_along(kernel_, kernel_[tile]) == axis; });
    open(axis, !tiles.empty());
    write_turn(
        axis, tiles.empty() ? write : [&] {
          fill(tiles, [&] {
            c_.text.open("if ({} >= {})", c_.geometry.origin(axis), Geometry::variable(axis, "first"));
            write_turn(axis, write);
            c_.text.close();
          });
        });
    for (const Id scan : scans) end_turn_of_scan(c_, scan);
    c_.geometry.close_turns(axis);
    closed_ |= axis_bits(axis);
  }

  /// What `write` defines ends with the turn, which may be written twice.
  void write_turn(int axis, const std::function<void()>& write) {
    const std::vector<bool> stored_before = stored_;
    jit::write_turn(c_, axis, closed_, [&] {
      auto outside = std::pair(c_.definitions, c_.accumulators);
      stored_ = stored_before;
      write();
      std::tie(c_.definitions, c_.accumulators) = std::move(outside);
    });
  }

  void combine_in_last_block(const Instruction& fold, const Each& each) {
    const Axis axis = folded_axis(kernel_, fold);
    const bool is_total = fold.code == Code::Total;
    const Expression count = c_.names.number(axis.count);
    c_.text.paragraph("The last block to finish combines the results of them all.");
    c_.text.constant("i64", Reduction::row_block(), is_total ? literal(0) : c_.geometry.outer_block());
    c_.text.constant("int", Reduction::row_thread(),
                     spliced("fm::thread_among_rows<{}, {}>()", axis.threads, axis.thread_stride));
    each(&Reduction::publish);
    c_.text.line("if (!fm::arrives_last({} + {}, {})) {}",
                 c_.names.parameter(static_cast<int>(kernel_.parameters.size()) - 1), Reduction::row_block(), count,
                 c_.geometry.leave());
    each(&Reduction::begin_gathering);
    if (c_.geometry.on_gpu()) c_.text.line("#pragma unroll {}", is_total ? 8 : 4);
    const Expression thread = is_total ? Expression{"threadIdx.x"} : c_.geometry.thread(inner_);
    c_.text.open("for (int part = {}; part < {}; part += {})", axis.threads > 1 ? thread : literal(0), count,
                 axis.threads);
    each(&Reduction::gather);
    c_.text.close();
    each(&Reduction::combine_in_block);
  }

  Context& c_;
  const Kernel& kernel_;
  int inner_;
  std::vector<int> phases_;
  std::vector<bool> stored_;
  Varies closed_ = 0;  ///< the looped axes whose loops are not open here
};

}  // namespace

void write_body(Context& context) { Body(context).write(); }

}  // namespace fusemat::jit
