#include <boost/hana/for_each.hpp>
#include <cmath>
#include <cstring>
#include <ostream>
#include <sstream>

#include "devices/backend.hpp"
#include "fusemat/io.hpp"

namespace fusemat::detail {
namespace {

using NumberToText = std::function<std::string(Printed)>;

constexpr std::int64_t most_shown_whole = 1000;
constexpr std::int64_t edge = 3;  ///< elements shown at each end of a long axis
constexpr std::size_t line_width = 100;

/// The elements that are printed, on the host.
struct Excerpt {
  Dims shape;
  AxisSet abridged = 0;  ///< the axes whose middle is left out
  std::vector<std::byte> bytes;
};

/// Copies the excerpt's part of one sub-array, which starts at `from` and has `bytes` in all.
void copy_edges(devices::Backend& device, const Dims& whole, int axis, const std::byte* from, std::int64_t bytes,
                Excerpt& excerpt) {
  if (excerpt.abridged >> axis == 0) {
    excerpt.bytes.resize(excerpt.bytes.size() + bytes);
    device.download(excerpt.bytes.data() + excerpt.bytes.size() - bytes, from, bytes);
    return;
  }
  const std::int64_t stride = bytes / whole[axis];
  const std::int64_t skipped = whole[axis] - excerpt.shape[axis];
  for (std::int64_t i = 0; i < excerpt.shape[axis]; ++i) {
    copy_edges(device, whole, axis + 1, from + (i < edge ? i : i + skipped) * stride, stride, excerpt);
  }
}

Excerpt excerpt_of(Ref array) {
  Excerpt excerpt{array->shape, 0, {}};
  const std::int64_t count = element_count(array->shape);
  const std::int64_t bytes = count * size_of(array->type);
  if (count <= most_shown_whole) {
    excerpt.bytes.resize(bytes);
    ops::read(std::move(array), excerpt.bytes.data());
    return excerpt;
  }
  for (int axis = 0; axis < excerpt.shape.size(); ++axis) {
    if (excerpt.shape[axis] <= 2 * edge) continue;
    excerpt.shape[axis] = 2 * edge;
    excerpt.abridged |= 1U << axis;
  }
  array = detach(std::move(array));
  synchronize({&array, 1});  // throws for a bad index, as any read does
  const Buffer memory = buffer_of(array);
  copy_edges(devices::backend(device_of(array)), array->shape, 0, memory.get(), bytes, excerpt);
  return excerpt;
}

template <class T>
std::string element_to_text(T element, const NumberToText& number_to_text) {
  auto number = static_cast<PrintedAs<T>>(element);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
  if constexpr (std::is_floating_point_v<PrintedAs<T>>) {
    if (std::isnan(number)) number = std::abs(number);  // its sign means nothing, and differs between devices
  }
  return number_to_text(number);
}

template <class T>
std::string element_to_text(std::complex<T> element, const NumberToText& number_to_text) {
  std::string imaginary = element_to_text(element.imag(), number_to_text);
  imaginary.erase(0, imaginary.find_first_not_of(' '));
  imaginary.erase(imaginary.find_last_not_of(' ') + 1);
  const bool has_sign = imaginary.find_first_of("+-") == 0;
  return fmt::format("{}{}{}i", element_to_text(element.real(), number_to_text), has_sign ? "" : "+", imaginary);
}

std::vector<std::string> cells_of(const Excerpt& excerpt, DType type, const NumberToText& number_to_text) {
  std::vector<std::string> cells;
  hana::for_each(element_types, [&](auto candidate) {
    using T = typename decltype(candidate)::type;
    if (dtype_of<T> != type) return;
    for (std::size_t at = 0; at < excerpt.bytes.size(); at += sizeof(T)) {
      T element;
      std::memcpy(static_cast<void*>(&element), &excerpt.bytes[at], sizeof(T));
      cells.push_back(element_to_text(element, number_to_text));
    }
  });
  return cells;
}

/// Sets cells in nested brackets, in columns of one width.
class Typesetter {
 public:
  Typesetter(const Excerpt& excerpt, const std::vector<std::string>& cells)
      : excerpt_(excerpt), next_cell_(cells.begin()) {
    for (const std::string& cell : cells) width_ = std::max(width_, cell.size());
    set(0);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void set(int axis) {
    if (axis == excerpt_.shape.size()) {
      text_ += fmt::format("{:>{}}", *next_cell_++, width_);
      return;
    }
    text_ += '[';
    for (std::int64_t i = 0; i < excerpt_.shape[axis]; ++i) {
      if (i > 0) separate(axis);
      if (i == edge && contains(excerpt_.abridged, axis)) {
        text_ += "...";
        separate(axis);
      }
      set(axis + 1);
    }
    text_ += ']';
  }

  void separate(int axis) {
    text_ += ',';
    const int axes_inside = excerpt_.shape.size() - 1 - axis;
    if (axes_inside == 0 && text_.size() - line_start_ + width_ + 2 <= line_width) {
      text_ += ' ';
      return;
    }
    text_.append(std::max(axes_inside, 1), '\n');
    line_start_ = text_.size();
    text_.append(axis + 1, ' ');
  }

  const Excerpt& excerpt_;
  std::vector<std::string>::const_iterator next_cell_;
  std::size_t width_ = 0;
  std::size_t line_start_ = 0;
  std::string text_;
};

}  // namespace

std::string shape_to_text(Extents shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_text(Ref array, const NumberToText& number_to_text) {
  if (element_count(array->shape) == 0) return "[]";
  const DType type = array->type;
  const Excerpt excerpt = excerpt_of(std::move(array));
  return Typesetter(excerpt, cells_of(excerpt, type, number_to_text)).text();
}

void print(std::ostream& stream, Ref array) {
  const std::string text = to_text(std::move(array), [&](Printed number) {
    std::ostringstream digits;
    digits.copyfmt(stream);
    std::visit([&](auto value) { digits << std::boolalpha << value; }, number);
    return digits.str();
  });
  stream.width(0);
  stream << text;
}

}  // namespace fusemat::detail
