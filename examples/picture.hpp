#pragma once

#include <fstream>
#include <fusemat/fusemat.hpp>
#include <string>

/// Writes values from 0 to 1 as a PPM picture, in colours from black through red and yellow to white.
inline void save_picture(const std::string& path, const fusemat::Matrix<float>& values) {
  namespace fm = fusemat;
  const fm::Vector<float> channel{0, 1, 2};
  auto brightness = clip(3 * values(fm::all, fm::all, fm::new_axis) - channel, 0, 1);
  const auto pixels = fm::cast<std::uint8_t>(255 * brightness).to_vector();

  std::ofstream file(path, std::ios::binary);
  file << fmt::format("P6 {} {} 255\n", values.cols(), values.rows());
  file.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));
  if (!file.flush()) throw fm::IoError(fmt::format("cannot write {}", path));
  fmt::print("wrote {}\n", path);
}
