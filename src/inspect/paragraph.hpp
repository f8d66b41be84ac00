#pragma once

#include "inspect/glossary.hpp"
#include "inspect/launches.hpp"

namespace fusemat::plan {

/// For each array that a kernel stores in a turn that is not shown, the number of that kernel.
using UnseenArrays = std::map<Glossary::Identity, int>;

/// The lines under a kernel's heading. They describe the first of `alike`, and say how the others differ.
std::vector<std::string> paragraph_on(std::span<const Launch* const> alike, const UnseenArrays& unseen,
                                      Glossary& glossary);

}  // namespace fusemat::plan
