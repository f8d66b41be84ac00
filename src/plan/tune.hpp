#pragma once

#include <cstdlib>
#include <string>

namespace fusemat::plan {

// TEMPORARY: lets a sweep on a GPU override thresholds.
inline int tune(const char* name, int value) {
  const char* text = std::getenv((std::string("FT_") + name).c_str());
  return text != nullptr ? std::atoi(text) : value;
}

}  // namespace fusemat::plan
