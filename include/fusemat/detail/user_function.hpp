#pragma once

#include <string>
#include <vector>

#include "fusemat/detail/dtype.hpp"

namespace fusemat::detail {

/// The definition of a `Function`. Its parameters are identifiers; its name and body are any text.
struct UserFunction {
  std::string name;
  std::vector<std::string> parameters;
  std::vector<DType> parameter_types;
  DType result = DType::Float32;
  std::string body;

  friend bool operator==(const UserFunction&, const UserFunction&) = default;
};

/// The one copy of `function`, which lasts as long as the process, so that its address can stand for it in cache keys.
const UserFunction* intern(UserFunction function);

}  // namespace fusemat::detail
