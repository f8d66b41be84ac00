#pragma once

#include <map>
#include <set>
#include <string>

#include "inspect/describe.hpp"

namespace fusemat::plan {

/// The names of one listing, each of which has one meaning. An array that one evaluation stores and another reads has
/// one name in both.
class Glossary {
 public:
  explicit Glossary(std::span<const NamedPlan> plans);

  /// A value of the listing: the first evaluation to have it, and its number there.
  using Identity = std::pair<int, ValueId>;
  [[nodiscard]] Identity identity_of(int evaluation, ValueId id) const;

  [[nodiscard]] bool is_named_by_user(Identity value) const { return labels_.contains(value); }
  /// Values are numbered in the order in which they are first asked for.
  const std::string& name(Identity value);
  const std::string& name(const detail::UserFunction& function);
  /// A name for a number, made of `stem`. Equal descriptions of one get the same name.
  const std::string& symbol(std::string_view stem, const std::string& description);

 private:
  void recognise_inputs();
  [[nodiscard]] std::string_view stem_of(Identity value) const;
  std::string numbered(std::string_view stem);
  std::string unique(const std::string& label);
  bool take(const std::string& name);

  std::span<const NamedPlan> plans_;
  std::map<Identity, Identity> earlier_;  ///< of the inputs that an earlier evaluation had
  std::map<Identity, std::string> labels_;
  std::set<std::string> all_labels_;
  std::map<Identity, std::string> values_;
  std::map<const detail::UserFunction*, std::string> functions_;
  std::map<std::pair<std::string, std::string>, std::string> symbols_;
  std::map<std::string, int> counts_;
  std::set<std::string> taken_;
};

}  // namespace fusemat::plan
