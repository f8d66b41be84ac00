#pragma once

#include <map>

#include "jit/emit/emit.hpp"
#include "jit/emit/expression.hpp"

namespace fusemat::jit {

/// The identifiers of one kernel. Those made from labels end in a suffix, so none is a keyword or another's name.
class Names {
 public:
  Names(const Kernel& kernel, const Labels& labels);

  [[nodiscard]] const std::string& parameter(int index) const { return parameters_[index]; }
  /// Numbers values in the order in which they are first asked for.
  const std::string& value(Id id);
  /// A new name that starts with `stem`.
  std::string fresh(const std::string& stem);
  [[nodiscard]] Expression number(const Num& number) const;
  [[nodiscard]] std::string_view index_type() const { return kernel_.wide_index ? "i64" : "int"; }

 private:
  [[nodiscard]] std::string stem(Id id) const;

  const Kernel& kernel_;
  const Labels& labels_;
  std::vector<std::string> parameters_;
  std::vector<std::string> values_;
  std::map<std::string, int> counts_;
};

/// The label at `index`, as an identifier; empty if there is none.
std::string label_at(const std::vector<std::string>& labels, int index);

std::string_view name_of(Fold fold);

/// A user's function is named after its definition, so kernels that share a file can share it.
std::string name_of(const detail::UserFunction& function);

}  // namespace fusemat::jit
