// Lanes and indices.

// Pack: the neighbouring elements that one thread takes together
template <class T, int Lanes>
struct Pack {
  T lanes[Lanes];
  __device__ T& operator[](int lane) { return lanes[lane]; }
  __device__ const T& operator[](int lane) const { return lanes[lane]; }
};

// fill: sets a value, or every element of a pack or an array
template <class T>
__device__ inline void fill(T& element, const T& value) {
  element = value;
}
template <class T, int Lanes>
__device__ inline void fill(fm::Pack<T, Lanes>& pack, const T& value) {
  for (int lane = 0; lane < Lanes; ++lane) pack[lane] = value;
}
template <class Part, int Count, class T>
__device__ inline void fill(Part (&parts)[Count], const T& value) {
  for (int k = 0; k < Count; ++k) fill(parts[k], value);
}

// in_range: 0 <= index < extent
template <class Index>
__device__ inline bool in_range(Index index, Index extent) {
  return fm::as_unsigned(index) < fm::as_unsigned(extent);
}

// quotient: of an index that is not negative
template <class Index>
__device__ inline Index quotient(Index index, Index divisor) {
  return Index(fm::as_unsigned(index) / fm::as_unsigned(divisor));
}

// left_over: the remainder of an index that is not negative
template <class Index>
__device__ inline Index left_over(Index index, Index divisor) {
  return Index(fm::as_unsigned(index) % fm::as_unsigned(divisor));
}

// wrap_index: an index that lies less than `extent` off an axis, counted on from the other end
template <class Index>
__device__ inline Index wrap_index(Index index, Index extent) {
  return index + (index < 0 ? extent : 0) - (index < extent ? 0 : extent);
}

// clamp_index: the nearest index on an axis
template <class Index>
__device__ inline Index clamp_index(Index index, Index extent) {
  const Index not_below = index < 0 ? 0 : index;
  return not_below < extent ? not_below : extent - 1;
}

// mirror_index: an index that lies less than `extent` off an axis, turned back at its last element
template <class Index>
__device__ inline Index mirror_index(Index index, Index extent) {
  const Index not_below = index < 0 ? -index : index;
  return not_below < extent ? not_below : 2 * (extent - 1) - not_below;
}

// symmetric_index: an index that lies at most `extent` off an axis, turned back just past its last element
template <class Index>
__device__ inline Index symmetric_index(Index index, Index extent) {
  const Index not_below = index < 0 ? -1 - index : index;
  return not_below < extent ? not_below : 2 * extent - 1 - not_below;
}

// checked_index: an index that may count from the end; if it is out of range, -1, and if it is also used, a raised flag
template <class Index, class T>
__device__ inline Index checked_index(T index, Index extent, bool used, u32* flag) {
  using Wide = decltype(fm::as_unsigned(index + extent));
  const Wide place = Wide(index) + (fm::is_negative(index) ? Wide(extent) : 0);
  if (place < Wide(extent)) return Index(place);
  if (used) *flag = 1;
  return -1;
}
