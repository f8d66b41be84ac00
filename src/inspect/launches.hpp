#pragma once

// The tasks of several evaluations as one sequence, in which those that are alike can be told.

#include <map>
#include <optional>

#include "inspect/describe.hpp"
#include "inspect/formulas.hpp"

namespace fusemat::plan {

/// A number in a formula: a constant, or where a view or a paste starts along `axis`, or its late length there.
struct Blank {
  ValueId value;
  int axis = -1;
  bool is_length = false;

  friend bool operator==(const Blank&, const Blank&) = default;
};

/// A task, but for which arrays and numbers it is given. Tasks of one kind have theirs in the same order.
struct Outline {
  int kind = 0;
  std::vector<ValueId> reads;
  std::vector<Blank> blanks;
};

/// One run of a task.
struct Launch {
  int evaluation;
  int number;  ///< of the task in its plan
  const NamedPlan& named;
  const Graph& graph;  ///< as recorded
  const Outline& outline;

  [[nodiscard]] const Task& task() const { return named.plan.tasks[number]; }
  /// The word that fills `blank`, or -1 if the plan has the number itself.
  [[nodiscard]] int word_of(Blank blank) const;
  /// The number as text, if it is still known.
  [[nodiscard]] std::optional<std::string> number_in(Blank blank) const;
  [[nodiscard]] std::optional<std::int64_t> quantity_in(Blank blank) const;
};

class Launches {
 public:
  explicit Launches(std::span<const NamedPlan> plans);

  [[nodiscard]] const std::vector<Launch>& all() const { return launches_; }

 private:
  struct Outlined {
    Graph graph;
    std::vector<Outline> tasks{};
  };
  const Outlined& outlined(const NamedPlan& named);

  std::map<const Plan*, Outlined> plans_;
  std::map<std::string, int> kinds_;
  std::vector<Launch> launches_;
};

/// Its kernel or routine, and its grid.
std::string heading_of(const Plan& plan, const Task& task);

/// As `float32 {6, 8}`.
std::string type_and_shape(const Value& value);

/// As `1 block` or `2 blocks`.
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace fusemat::plan
