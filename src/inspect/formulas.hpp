#pragma once

// What a task computes, in the library's own spelling.

#include <string>
#include <vector>

#include "inspect/views.hpp"
#include "plan/plan.hpp"

namespace fusemat::plan {

/// What a formula calls the things that its graph leaves open.
class Vocabulary {
 public:
  Vocabulary() = default;
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;
  virtual ~Vocabulary() = default;

  /// Whether the user named it, so that it should have a line of its own.
  [[nodiscard]] virtual bool is_named(ValueId id) const = 0;
  virtual std::string name(ValueId id) = 0;
  virtual std::string name(const detail::UserFunction& function) = 0;
  virtual jit::Expression scalar(ValueId constant) = 0;
  virtual Quantity start(ValueId id, int axis) = 0;
  /// Of a slice whose length is late.
  virtual Quantity length(ValueId id, int axis) = 0;
};

/// A few statements. `graph` is that of `plan`, `as_recorded`.
std::vector<std::string> formulas_of(const Plan& plan, const Graph& graph, int task, Vocabulary& vocabulary);

/// Whether formulas use `word` for something of the library's, so that no value should have it as its name.
bool is_reserved(std::string_view word);

}  // namespace fusemat::plan
