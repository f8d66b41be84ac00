#include "io/npy_format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <istream>
#include <optional>

#include "fusemat/error.hpp"
#include "fusemat/shape.hpp"

namespace fusemat::io {
namespace {

/// The start of `text` in quotes, safe to print whatever bytes it holds.
std::string excerpt(std::string_view text) {
  std::string shown;
  for (const unsigned char c : text.substr(0, 20))
    shown += c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  return '"' + shown + '"';
}

using detail::Dims, detail::DType, detail::Kind;

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

char letter_of(Kind kind) {
  switch (kind) {
    case Kind::Bool: return 'b';
    case Kind::Unsigned: return 'u';
    case Kind::Signed: return 'i';
    case Kind::Float: return 'f';
    case Kind::Complex: break;
  }
  return 'c';
}

/// NumPy's code for a type, such as `f4`.
std::string type_code(DType type) { return fmt::format("{}{}", letter_of(kind_of(type)), size_of(type)); }

/// The buffer grows only as bytes arrive, so a header that lies about the size costs nothing.
std::vector<char> read_bytes(std::istream& file, std::size_t count, std::string_view what) {
  std::vector<char> bytes;
  while (bytes.size() < count) {
    const auto have = static_cast<std::streamsize>(bytes.size());
    const std::streamsize justified = std::max({file.rdbuf()->in_avail(), have, std::streamsize{1} << 16});
    bytes.resize(std::min(count, static_cast<std::size_t>(have + justified)));
    if (!file.read(bytes.data() + have, std::ssize(bytes) - have)) {
      throw IoError(fmt::format("the file {} after {} of the {} bytes of its {}",
                                file.bad() ? "cannot be read" : "ends", have + file.gcount(), count, what));
    }
  }
  return bytes;
}

/// Reads the Python literal in a header: `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }`.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Dims> shape;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        if (accept("[")) throw IoError("its elements are records; save each field as an array of its own");
        descr = quoted();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = extents();
      } else {
        throw IoError(fmt::format("its header has the unknown key {}", excerpt(key)));
      }
    });
    if (!descr || !fortran_order || !shape) throw IoError("its header lacks 'descr', 'fortran_order' or 'shape'");
    skip_space();
    if (!rest_.empty()) fail("its end");

    const bool has_order = descr->find_first_of("<>=|") == 0;
    const bool swapped = descr->starts_with(native_order == '<' ? '>' : '<');
    return {element_type(descr->substr(has_order ? 1 : 0)), *shape, *fortran_order, swapped};
  }

 private:
  static DType element_type(std::string_view code) {
    for (const detail::DTypeRow& entry : detail::dtype_table) {
      if (entry.type != DType::BFloat16 && code == type_code(entry.type)) return entry.type;  // NumPy's f2 is float16
    }
    if (code.starts_with('O')) throw IoError("its elements are pickled Python objects, not numbers");
    if (code.starts_with('U') || code.starts_with('S')) throw IoError("its elements are strings, not numbers");
    throw IoError(fmt::format("its element type {} is not supported", excerpt(code)));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw IoError(fmt::format("its header is damaged: expected {} at {}", expected, excerpt(rest_)));
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  /// A list with commas, the last of which may be left out.
  template <class ReadItem>
  void items_until(std::string_view closer, ReadItem read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view quoted() {
    skip_space();
    const std::size_t end = rest_.find_first_of("'\"") == 0 ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  Dims extents() {
    Dims shape;
    std::int64_t room = max_elements;
    expect("(");
    items_until(")", [&] {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc{} || extent < 0) fail("an extent");
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2 wrote its long integers so
      if (shape.size() == max_rank) throw IoError(fmt::format("it has more than {} axes", max_rank));
      if (extent > room) throw IoError(fmt::format("its shape has more than {} elements", max_elements));
      room /= std::max<std::int64_t>(extent, 1);
      shape.push_back(extent);
    });
    return shape;
  }

  std::string_view rest_;
};

}  // namespace

NpyHeader read_header(std::istream& file) {
  const std::vector<char> start = read_bytes(file, magic.size() + 2, "signature");
  const std::string_view signature(start.data(), magic.size());
  if (signature.starts_with("PK")) throw IoError("it is a zip archive, as .npz files are; unzip the .npy files in it");
  if (signature != magic) throw IoError("it is not a .npy file");
  const unsigned version = static_cast<unsigned char>(start[magic.size()]);
  if (version < 1 || version > 3) throw IoError(fmt::format("its format version is {}, not 1, 2 or 3", version));

  std::size_t length = 0;
  const std::vector<char> digits = read_bytes(file, version == 1 ? 2 : 4, "header's length");
  for (std::size_t k = 0; k < digits.size(); ++k) length |= std::size_t{static_cast<unsigned char>(digits[k])} << 8 * k;
  if (length > max_header_bytes) {
    throw IoError(fmt::format("its header claims {} bytes, and the limit is {}", length, max_header_bytes));
  }
  const std::vector<char> text = read_bytes(file, length, "header");
  return HeaderParser({text.data(), text.size()}).parse();
}

std::vector<char> read_elements(std::istream& file, const NpyHeader& header) {
  const int element_bytes = size_of(header.type);
  std::vector<char> bytes = read_bytes(file, element_count(header.shape) * element_bytes, "elements");
  if (header.swapped) {
    const int word = kind_of(header.type) == Kind::Complex ? element_bytes / 2 : element_bytes;
    for (auto first = bytes.begin(); first != bytes.end(); first += word) std::reverse(first, first + word);
  }
  if (header.type == DType::Bool) {
    for (char& byte : bytes) byte = static_cast<char>(byte != 0);  // NumPy takes any other byte as true; C++ does not
  }
  return bytes;
}

std::string header_for(DType type, const Dims& shape) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t text_start = magic.size() + 4;
  const std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                       size_of(type) == 1 ? '|' : native_order, type_code(type), fmt::join(shape, ", "),
                                       shape.size() == 1 ? "," : "");
  const std::size_t length = (text_start + text.size() + alignment) / alignment * alignment - text_start;
  const std::string version_and_length{1, 0, static_cast<char>(length & 0xFF), static_cast<char>(length >> 8)};
  return fmt::format("{}{}{:<{}}\n", magic, version_and_length, text, length - 1);
}

}  // namespace fusemat::io
