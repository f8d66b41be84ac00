// What the body of a user's Function may use on either device, besides the C maths library.

// user_math: a Function's body may reach a double through a literal, without naming the type
using literal = double;

// ::NAN: not a number
#ifndef NAN
#define NAN fm::not_a_number()
#endif

// ::INFINITY: the float above all others
#ifndef INFINITY
#define INFINITY fm::highest<float>()
#endif

// ::M_PI: pi
#ifndef M_PI
#define M_PI 3.141592653589793
#endif

// ::M_PI_2: pi / 2
#ifndef M_PI_2
#define M_PI_2 1.5707963267948966
#endif

// ::M_PI_4: pi / 4
#ifndef M_PI_4
#define M_PI_4 0.7853981633974483
#endif

// ::M_1_PI: 1 / pi
#ifndef M_1_PI
#define M_1_PI 0.3183098861837907
#endif

// ::M_2_PI: 2 / pi
#ifndef M_2_PI
#define M_2_PI 0.6366197723675814
#endif

// ::M_2_SQRTPI: 2 / sqrt(pi)
#ifndef M_2_SQRTPI
#define M_2_SQRTPI 1.1283791670955126
#endif

// ::M_E: e
#ifndef M_E
#define M_E 2.718281828459045
#endif

// ::M_LN2: log(2)
#ifndef M_LN2
#define M_LN2 0.6931471805599453
#endif

// ::M_LN10: log(10)
#ifndef M_LN10
#define M_LN10 2.302585092994046
#endif

// ::M_LOG2E: log2(e)
#ifndef M_LOG2E
#define M_LOG2E 1.4426950408889634
#endif

// ::M_LOG10E: log10(e)
#ifndef M_LOG10E
#define M_LOG10E 0.4342944819032518
#endif

// ::M_SQRT2: sqrt(2)
#ifndef M_SQRT2
#define M_SQRT2 1.4142135623730951
#endif

// ::M_SQRT1_2: sqrt(1 / 2)
#ifndef M_SQRT1_2
#define M_SQRT1_2 0.7071067811865476
#endif
