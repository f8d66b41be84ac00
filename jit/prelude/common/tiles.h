// Tiles: parts of the operands of a product, which a block computes once and reads many times.

// TileView: a tile with one axis along the depth of a product, and one along a side
template <class T, int SidePitch, int DepthPitch>
struct TileView {
  const T* elements;
  __device__ const T& at(int side, int depth) const { return elements[side * SidePitch + depth * DepthPitch]; }
};

// most_above_top: how far a score may lie above the one that its weight is measured from, which then seldom changes
constexpr float most_above_top = 5;

// lowest_finite: where a row starts from, so that scores of minus infinity weigh nothing
template <class T>
__device__ inline T lowest_finite() {
  return T(sizeof(T) == 4 ? -0x1.fffffep127 : -0x1.fffffffffffffp1023);
}
