#pragma once

// The whole library, but for the optional headers that need another one (DLPack, Eigen, Thrust, MPI).

#include "fusemat/arrange.hpp"
#include "fusemat/array.hpp"
#include "fusemat/control.hpp"
#include "fusemat/create.hpp"
#include "fusemat/device.hpp"
#include "fusemat/error.hpp"
#include "fusemat/function.hpp"
#include "fusemat/host.hpp"
#include "fusemat/inspect.hpp"
#include "fusemat/join.hpp"
#include "fusemat/math.hpp"
#include "fusemat/operators.hpp"
#include "fusemat/product.hpp"
#include "fusemat/random.hpp"
#include "fusemat/reduce.hpp"
#include "fusemat/scopes.hpp"
#include "fusemat/search.hpp"
#include "fusemat/span.hpp"
#include "fusemat/stats.hpp"
#include "fusemat/write.hpp"
