#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "graph/node.hpp"

namespace fusemat::runtime {

/// What is known of one evaluation, in order to show it. It keeps no array alive.
struct Evaluation {
  /// Where an input or an output lay, by which a later evaluation's input can be recognised.
  struct Memory {
    int position;  ///< on the tape
    std::weak_ptr<std::byte> owner;
    const std::byte* address;
  };

  std::shared_ptr<const detail::Origin> origin;
  std::optional<std::vector<detail::Bits>> words{};
  std::vector<Memory> arrays{};
};

}  // namespace fusemat::runtime
