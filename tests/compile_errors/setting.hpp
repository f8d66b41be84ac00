// What the mistakes in mistakes.txt may use. It is compiled by itself, so it has no `#pragma once`.

#include <fusemat/fusemat.hpp>

using namespace fusemat;

extern Matrix<float> m;
extern const Matrix<float> constant;
extern Vector<float> v;
extern Vector<int> ints;
extern Vector<bool> mask;
extern Vector<std::complex<float>> z;
extern Random rng;
extern Function<int(int)> custom;

Matrix<float> getter();
