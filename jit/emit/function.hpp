#pragma once

#include <string>

#include "fusemat/detail/user_function.hpp"
#include "jit/target.hpp"

namespace fusemat::jit {

/// The definition of a user's Function. It does not compile if the body can end without giving a value, or is sure to
/// read a variable that has none; compilers only warn of those.
std::string function_text(const detail::UserFunction& function, Dialect dialect);

}  // namespace fusemat::jit
