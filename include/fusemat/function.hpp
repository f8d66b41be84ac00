#pragma once

#include <string>
#include <vector>

#include "fusemat/detail/user_function.hpp"
#include "fusemat/expr.hpp"

namespace fusemat {

template <class Signature>
class Function;

/// Your own element-wise code, as the body of a C++ function. It broadcasts and fuses like `exp`, on both devices:
///
///     Function<float(float, float)> softplus{"softplus", {"x", "k"}, "return log1pf(expf(k * x)) / k;"};
template <class R, class... Parameters>
class Function<R(Parameters...)> {
  static_assert(Element<R> && (Element<Parameters> && ...),
                "fusemat: a Function takes and returns element types, by value");
  static_assert(!detail::is_half(detail::dtype_of<R>) && !(detail::is_half(detail::dtype_of<Parameters>) || ...),
                "fusemat: 16-bit floats are for storage; write float in the Function's signature");

 public:
  /// Throws ValueError unless `parameters` are distinct identifiers, one for each type. `body` is compiled on first
  /// use.
  Function(std::string name, std::initializer_list<std::string_view> parameters, std::string body)
      : definition_(detail::intern({std::move(name),
                                    {parameters.begin(), parameters.end()},
                                    {detail::dtype_of<Parameters>...},
                                    detail::dtype_of<R>,
                                    std::move(body)})) {}

  /// The operands convert to the parameters' types as they would in an assignment.
  template <class... As>
    requires detail::ArrayOperands<As...>
  auto operator()(As&&... operands) const {
    using namespace detail;
    static_assert(sizeof...(As) == sizeof...(Parameters),
                  "fusemat: pass one operand for each parameter of the Function");
    if constexpr (sizeof...(As) == sizeof...(Parameters)) {
      static_assert((assignable(operand_type<As>, dtype_of<Parameters>) && ...),
                    "fusemat: an operand is of a higher kind than the Function's parameter; write cast<T>(e)");
    }
    ops::Operation operation = ops::operation_here(Op::Call, dtype_of<R>, dtype_of<R>);
    operation.function = definition_;
    return ExprFor<Op::Call, R, As...>(operation, std::index_sequence_for<As...>{}, std::forward<As>(operands)...);
  }

 private:
  const detail::UserFunction* definition_;
};

}  // namespace fusemat
