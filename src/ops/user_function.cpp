#include "fusemat/detail/user_function.hpp"

#include <mutex>
#include <set>
#include <tuple>

#include "base/fork.hpp"
#include "ops/rules.hpp"

namespace fusemat::detail {
namespace {

bool is_identifier(std::string_view word) {
  constexpr std::string_view digits = "0123456789";
  constexpr std::string_view allowed = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  constexpr std::string_view keywords =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
      " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype"
      " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline"
      " int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register"
      " reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template"
      " this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t"
      " while xor xor_eq ";
  constexpr auto absent = std::string_view::npos;
  return !word.empty() && digits.find(word.front()) == absent && word.find_first_not_of(allowed) == absent &&
         keywords.find(fmt::format(" {} ", word)) == absent;
}

void require_valid_parameters(const UserFunction& function) {
  const std::vector<std::string>& names = function.parameters;
  if (names.size() != function.parameter_types.size()) {
    ops::fail<ValueError>(function.name, "the Function has {} parameters, but {} names for them",
                          function.parameter_types.size(), names.size());
  }
  for (const std::string& name : names) {
    if (!is_identifier(name)) ops::fail<ValueError>(function.name, "the parameter \"{}\" is not an identifier", name);
    if (std::count(names.begin(), names.end(), name) > 1)
      ops::fail<ValueError>(function.name, "the parameter \"{}\" is repeated", name);
  }
}

struct ByDefinition {
  static auto fields(const UserFunction& f) {
    return std::tie(f.name, f.body, f.parameters, f.parameter_types, f.result);
  }
  bool operator()(const UserFunction& a, const UserFunction& b) const { return fields(a) < fields(b); }
};

}  // namespace

const UserFunction* intern(UserFunction function) {
  require_valid_parameters(function);
  static constinit std::mutex mutex;
  [[maybe_unused]] static const bool is_held_across_fork = (hold_across_fork(mutex), true);
  // Never destroyed, because an array with static lifetime may still use a function while the program exits.
  static auto& known = *new std::set<UserFunction, ByDefinition>;
  const std::scoped_lock lock(mutex);
  return &*known.insert(std::move(function)).first;
}

}  // namespace fusemat::detail
