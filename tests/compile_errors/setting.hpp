// What the mistakes in mistakes.txt may use. It is compiled by itself, so it has no `#pragma once`.

#include <algorithm>
#include <fusemat/fusemat.hpp>
#include <map>
#include <optional>
#include <variant>

using namespace fusemat;

extern Matrix<float> m;
extern const Matrix<float> constant;
extern Vector<float> v;
extern Vector<int> ints;
extern Vector<bool> mask;
extern Vector<std::complex<float>> z;
extern float total;
extern Random rng;
extern Function<int(int)> custom;
extern Span<float, 1> s, t;
extern std::vector<Span<float, 1>> spans;
extern std::vector<float> floats;
extern std::vector<std::vector<float>> nested;

Matrix<float> getter();
inline auto column(Matrix<float> copy, int j) { return copy(all, j); }
