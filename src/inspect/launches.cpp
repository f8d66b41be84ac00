#include "inspect/launches.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/hana/for_each.hpp>

#include "fusemat/detail/element.hpp"
#include "inspect/as_recorded.hpp"

namespace fusemat::plan {
namespace {

template <class T>
T read_word(const detail::Bits& bits) {
  T number;
  std::memcpy(static_cast<void*>(&number), bits.data(), sizeof number);
  return number;
}

std::string spell_number(const detail::Bits& bits, DType type) {
  std::string text;
  boost::hana::for_each(detail::element_types, [&]<DType dtype, class T>(detail::ElementType<dtype, T> /*candidate*/) {
    if (dtype != type) return;
    const auto number = read_word<T>(bits);
    if constexpr (is_complex(dtype)) {
      text = fmt::format("make_complex({}, {})", number.real(), number.imag());
    } else if constexpr (is_half(dtype)) {
      text = fmt::to_string(static_cast<float>(number));
    } else {
      text = fmt::format("{}", number);
    }
  });
  return text;
}

/// The place of `item` in `items`, to which it is added if it is new.
template <class Item>
std::ptrdiff_t place_among(std::vector<Item>& items, const Item& item) {
  const std::ptrdiff_t place = std::ranges::find(items, item) - items.begin();
  if (place == std::ssize(items)) items.push_back(item);
  return place;
}

/// Names everything by the order in which it comes up, so that tasks which are alike have the same formulas.
class Placeholders final : public Vocabulary {
 public:
  [[nodiscard]] bool is_named(ValueId /*id*/) const override { return false; }
  std::string name(ValueId id) override { return fmt::format("v{}", place_among(values, id)); }
  std::string name(const detail::UserFunction& function) override { return fmt::to_string(fmt::ptr(&function)); }
  jit::Expression scalar(ValueId constant) override { return {start(constant, -1).symbol}; }
  Quantity start(ValueId id, int axis) override { return blank({id, axis}); }
  Quantity length(ValueId id, int axis) override { return blank({id, axis, true}); }
  Quantity blank(Blank which) { return {0, fmt::format("n{}", place_among(blanks, which))}; }

  std::vector<ValueId> values;
  std::vector<Blank> blanks;
};

}  // namespace

int Launch::word_of(Blank blank) const {
  const Value& value = graph[blank.value];
  if (blank.axis < 0) return value.word;
  return blank.is_length ? value.slices[blank.axis].length : value.slices[blank.axis].word;
}

std::optional<std::int64_t> Launch::quantity_in(Blank blank) const {
  const int word = word_of(blank);
  if (word < 0) return graph[blank.value].slices[blank.axis].start;
  const auto& words = named.evaluation.words;
  return words ? std::optional(read_word<std::int64_t>((*words)[word])) : std::nullopt;
}

std::optional<std::string> Launch::number_in(Blank blank) const {
  const Value& value = graph[blank.value];
  const int word = word_of(blank);
  if (word < 0) return fmt::to_string(blank.axis < 0 ? value.literal : value.slices[blank.axis].start);
  const auto& words = named.evaluation.words;
  if (!words) return std::nullopt;
  return spell_number((*words)[word], blank.axis < 0 ? value.type : DType::Int64);
}

Launches::Launches(std::span<const NamedPlan> plans) {
  for (int evaluation = 0; evaluation < std::ssize(plans); ++evaluation) {
    const Outlined& plan = outlined(plans[evaluation]);
    for (int task = 0; task < std::ssize(plan.tasks); ++task) {
      launches_.push_back({evaluation, task, plans[evaluation], plan.graph, plan.tasks[task]});
    }
  }
}

const Launches::Outlined& Launches::outlined(const NamedPlan& named) {
  const Plan& plan = named.plan;
  if (const auto known = plans_.find(&plan); known != plans_.end()) return known->second;
  Outlined& result = plans_.emplace(&plan, Outlined{as_recorded(plan, *named.evaluation.origin->key)}).first->second;
  for (int number = 0; number < std::ssize(plan.tasks); ++number) {
    const Task& task = plan.tasks[number];
    Placeholders placeholders;
    std::string text =
        fmt::format("{} {} {} {}\n{}", to_string(plan.device), heading_of(plan, task), task.bytes_read,
                    task.bytes_written, fmt::join(formulas_of(plan, result.graph, number, placeholders), "\n"));
    for (const ValueId id : task.reads) place_among(placeholders.values, id);
    std::vector<ValueId> reads;
    for (const ValueId id : placeholders.values) {
      const bool is_read = std::ranges::count(task.reads, id) > 0;
      if (is_read) reads.push_back(id);
      text += fmt::format("\n{} {} {}", type_and_shape(result.graph[id]), is_read, std::ranges::count(task.writes, id));
    }
    const int kind = kinds_.try_emplace(std::move(text), static_cast<int>(kinds_.size())).first->second;
    result.tasks.push_back({kind, std::move(reads), std::move(placeholders.blanks)});
  }
  return result;
}

std::string heading_of(const Plan& plan, const Task& task) {
  const auto* call = std::get_if<KernelCall>(&task.call);
  if (call == nullptr) return plan.name_of(task) + ", in a library";
  const std::string blocks = counted(std::int64_t{call->grid[0]} * call->grid[1] * call->grid[2], "block");
  const bool on_gpu = call->kernel.dialect == jit::Dialect::Cuda;
  return fmt::format("{}, {}{}", plan.name_of(task), blocks, on_gpu ? " of " + counted(call->threads, "thread") : "");
}

std::string type_and_shape(const Value& value) {
  return fmt::format("{} {}", row(value.type).name, to_string(value.shape));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace fusemat::plan
