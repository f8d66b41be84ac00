#include "routines/weave/weave.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/rounding.hpp"
#include "routines/own_kernels.hpp"

namespace fusemat::routines {
namespace {

constexpr int most_parts = 128;
constexpr int piece_bytes = 16;
constexpr int threads = 512;
constexpr int pieces_each = 2;
constexpr int tile_pieces = threads * pieces_each;
constexpr int resident_blocks = 2;
/// 40 parts of 3 bytes are joined in 193 us, against 264 with a block for each tile and 209 with only one wave.
constexpr int tiles_of_block = 4;

/// `fm::Strands`.
struct Strands {
  struct Part {
    const std::byte* elements = nullptr;
    std::uint16_t start = 0, width = 0, first_piece = UINT16_MAX;
  };
  std::byte* joined = nullptr;
  std::int64_t rows = 0;
  int width = 0, tile_rows = 0;
  std::array<Part, most_parts> parts{};
};

/// The most pieces that `rows` of `width` bytes touch, if they start at a multiple of their own size.
int pieces_of(int rows, int width) {
  const int bytes = rows * width;
  return static_cast<int>(ceil_div(bytes + piece_bytes - std::gcd(bytes, piece_bytes), piece_bytes));
}

std::string code_for(int unit_bytes) {
  return fmt::format(
      "extern \"C\" __global__ void __launch_bounds__({0}, {1}) fm_weave(const fm::Strands<{2}> strands) {{\n"
      "  using Weaver = fm::Weaver<u{3}, {0}, {4}>;\n"
      "  using Shared = Weaver::Tile;\n"
      "  __shared__ Shared shared;\n"
      "  Weaver weaver;\n"
      "  weaver.run(strands, shared);\n"
      "}}\n",
      threads, resident_blocks, most_parts, 8 * unit_bytes, pieces_each);
}

class PreparedWeave final : public devices::Prepared {
 public:
  PreparedWeave(Device device, const Signature& signature)
      : device_(device), count_(signature.operands.size()), strands_{.rows = signature.options[0]} {
    int unit_bytes = 4;
    for (std::size_t k = 0; k < count_; ++k) {
      const Strided& operand = signature.operands[k];
      Strands::Part& part = strands_.parts[k];
      part.start = static_cast<std::uint16_t>(strands_.width);
      part.width = static_cast<std::uint16_t>(element_count(operand.shape) / strands_.rows * size_of(operand.type));
      strands_.width += part.width;
      unit_bytes = std::gcd(unit_bytes, part.width);
    }
    strands_.tile_rows = tile_pieces * piece_bytes / strands_.width;
    while (!try_to_number_pieces()) --strands_.tile_rows;

    // With a multiple of 16 blocks, the tiles of each are all aligned alike.
    const std::int64_t tiles = ceil_div(strands_.rows, strands_.tile_rows);
    const int wave = resident_blocks * devices::backend(device).target().multiprocessors;
    const std::int64_t wanted = std::max<std::int64_t>({tiles / tiles_of_block, wave, piece_bytes});
    blocks_ = static_cast<std::uint32_t>(std::min(tiles, wanted / piece_bytes * piece_bytes));
    program_ = own_kernel(device, "fm_weave", code_for(unit_bytes));
  }

  void run(const devices::Arguments& arguments, CUstream_st* stream) const override {
    Strands strands = strands_;
    for (std::size_t k = 0; k < count_; ++k) strands.parts[k].elements = arguments.address(k);
    strands.joined = arguments.address(count_);
    launch_own_kernel(device_, {program_, {blocks_, 1, 1}, threads, std::as_bytes(std::span(&strands, 1))}, stream);
  }

 private:
  /// Whether the threads have enough of them, for the parts and for the join.
  bool try_to_number_pieces() {
    int pieces = 0;
    for (Strands::Part& part : std::span(strands_.parts).first(count_)) {
      part.first_piece = static_cast<std::uint16_t>(pieces);
      pieces += pieces_of(strands_.tile_rows, part.width);
    }
    return std::max(pieces, pieces_of(strands_.tile_rows, strands_.width)) <= tile_pieces;
  }

  Device device_;
  std::size_t count_;
  Strands strands_;
  std::uint32_t blocks_ = 0;
  const devices::Program* program_ = nullptr;
};

}  // namespace

constinit const Routine weave{
    .name = "weave",
    .accepts = [](int /*operand*/, const Strided& /*layout*/) { return true; },
    .prepare = [](Device device, const Signature& signature) -> std::unique_ptr<devices::Prepared> {
      return std::make_unique<PreparedWeave>(device, signature);
    }};

bool can_weave(std::int64_t parts, std::int64_t row_bytes) {
  // The ends of a part may each take a piece.
  return parts <= most_parts && row_bytes / piece_bytes + 2 * parts <= tile_pieces;
}

}  // namespace fusemat::routines
