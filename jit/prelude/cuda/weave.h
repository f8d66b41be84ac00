// Joins the rows of many arrays. A block puts a tile of whole rows together in shared memory, so that it loads and
// stores only aligned pieces of 16 bytes, however narrow the parts are.

// Strands: the arrays and their join. All sizes are in bytes. The parts of a tile are cut into numbered pieces.
template <int Most>
struct Strands {
  struct Part {
    const u8* elements;
    u16 start, width, first_piece;
  };
  u8* joined;
  i64 rows;
  int width, tile_rows;
  Part parts[Most];  // those that are left over begin past the last piece
};

// Weaver: a thread that moves so many `Pieces` of each tile, a `Unit` at a time. The tiles of a block start a multiple
// of 16 rows apart, so it finds out only once where each unit goes.
template <class Unit, int Threads, int Pieces>
struct Weaver {
  static constexpr int tile_bytes = 16 * Threads * Pieces, units = 16 / sizeof(Unit);

  // With gaps, so that no stride keeps to a few banks.
  __device__ static constexpr int spread(int byte) { return byte + 4 * (byte >> 7) + 4 * (byte >> 12); }
  struct Tile {
    alignas(4) u8 bytes[spread(tile_bytes + 4 * Threads)];  // and a word for what each thread has of other tiles
  };

  struct Piece {
    const u8 *from, *end;
    int width;
    int places[units];
    fm::Pack<u32, 4> words;
  } pieces[Pieces];

  template <int Most>
  __device__ static void locate(Piece& piece, int number, const fm::Strands<Most>& strands, i64 row, int skew) {
    int which = 0;
#pragma unroll
    for (int step = Most / 2; step > 0; step /= 2)
      which += strands.parts[which + step].first_piece <= number ? step : 0;
    const int width = piece.width = strands.parts[which].width;
    const u8* const elements = strands.parts[which].elements;
    const int first = 16 * (number - strands.parts[which].first_piece) - int(row * width % 16);
    piece.from = elements + row * width + first;
    piece.end = first < strands.tile_rows * width ? elements + strands.rows * width : elements;

    int down = (first + 16 * width) / width - 16, across = first - down * width;
#pragma unroll
    for (int& place : piece.places) {
      const int byte = skew + down * strands.width + strands.parts[which].start + across;
      place = spread(fm::in_range(down, strands.tile_rows) ? byte : tile_bytes + 4 * threadIdx.x);
      across += sizeof(Unit);
      if (across == width) across = 0, ++down;
    }
  }

  __device__ void fetch(i64 rows_to_next) {
#pragma unroll
    for (Piece& piece : pieces) {
      piece.words = fm::load<4, 4>(reinterpret_cast<const u32*>(piece.from), piece.from < piece.end);
      piece.from += rows_to_next * piece.width;
    }
  }

  __device__ void fill(Tile& tile) const {
    constexpr int in_word = 4 / sizeof(Unit);
#pragma unroll
    for (const Piece& piece : pieces) {
#pragma unroll
      for (int k = 0; k < units; ++k)
        *reinterpret_cast<Unit*>(tile.bytes + piece.places[k]) =
            piece.words[k / in_word] >> 32 / in_word * (k % in_word);
    }
  }

  // The bytes from `first` to `last`, of which those before and after the whole pieces go one to a thread.
  __device__ static void store(u8* to, const Tile& tile, int first, int last) {
#pragma unroll
    for (int k = 0; k < Pieces; ++k) {
      const int byte = 16 * (k * Threads + threadIdx.x);
      const auto words = fm::load<4, 1>(reinterpret_cast<const u32*>(tile.bytes + spread(byte)));
      if (byte >= first && byte + 16 <= last) fm::store<4>(reinterpret_cast<u32*>(to + byte), words);
    }
    if (threadIdx.x >= 32) return;
    const int byte = threadIdx.x < 16 ? threadIdx.x : last / 16 * 16 + threadIdx.x % 16;
    if (byte >= first && byte < last) to[byte] = tile.bytes[spread(byte)];
  }

  template <int Most>
  __device__ void run(const fm::Strands<Most>& strands, Tile& tile) {
    const i64 rows_to_next = i64(gridDim.x) * strands.tile_rows;
    i64 row = i64(blockIdx.x) * strands.tile_rows;
    const int skew = row * strands.width % 16;
#pragma unroll
    for (int k = 0; k < Pieces; ++k) locate(pieces[k], k * Threads + threadIdx.x, strands, row, skew);
    for (fetch(rows_to_next); row < strands.rows; row += rows_to_next) {
      fill(tile);
      fetch(rows_to_next);
      __syncthreads();
      const int rows = fm::minimum<i64>(strands.rows - row, strands.tile_rows);
      store(strands.joined + row * strands.width - skew, tile, skew, skew + rows * strands.width);
      __syncthreads();
    }
  }
};
