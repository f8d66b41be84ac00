// Which parts of the prelude precede a kernel, and that all of them compile.

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compile/host_compiler.hpp"
#include "compile/nvrtc.hpp"
#include "jit/emit/expression.hpp"
#include "jit/prelude.hpp"
#include "jit/prelude_parts.hpp"
#include "support/columns.hpp"

namespace {

using namespace columns;
using fusemat::detail::OpRow;
using fusemat::detail::TypeRule;
using fusemat::jit::Dialect;
using fusemat::jit::with_prelude;

std::string prelude_for(std::string_view code, Dialect dialect) {
  const std::string text = with_prelude("", code, dialect).text;
  return text.substr(0, text.size() - code.size());
}

bool has(std::string_view text, std::string_view piece) { return text.find(piece) != std::string_view::npos; }

/// Whether kernels call the prelude for this operation on this type.
bool is_called(const OpRow& operation, DType type) {
  const bool is_complex = kind_of(type) == Kind::Complex;
  const bool is_float = kind_of(type) == Kind::Float;
  if (is_half(type)) return false;
  switch (operation.rule) {
    case TypeRule::Same:
    case TypeRule::Magnitude: return true;
    case TypeRule::Real: return !is_complex;
    case TypeRule::Floating:
    case TypeRule::ToComplex: return is_float;
    case TypeRule::Analytic:
    case TypeRule::Angle:
    case TypeRule::Predicate: return is_float || is_complex;
    case TypeRule::Equality: return is_complex;
    case TypeRule::Bitwise: return !is_float && !is_complex;
    default: return false;
  }
}

std::string use_of(const OpRow& operation, DType type, Dialect dialect) {
  const std::vector operands(operation.arity, fmt::format("{}{{}}", row(type).source));
  return fmt::format("  (void){}({});\n", fusemat::jit::prelude_function(operation.op, type, dialect),
                     fmt::join(operands, ", "));
}

/// A function that uses every operation and cast on one type. It is compiled but never called.
fusemat::jit::Source uses_of(DType type, Dialect dialect) {
  std::string code = "__device__ inline void uses() {\n";
  for (const OpRow& operation : fusemat::detail::op_table) {
    if (is_called(operation, type)) code += use_of(operation, type, dialect);
  }
  code += fmt::format("  (void)fm::cast<{0}>(fm::cast<i8>({0}{{}}));\n}}\n", row(type).source);
  return with_prelude("uses", code, dialect);
}

/// The first `fm::name` that `text` uses and then declares again in a later part, which that use could not see.
std::string first_early_use(std::string_view text) {
  const std::vector<fusemat::jit::Part> parts = fusemat::jit::parts_of(text);
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    for (const auto& definition : part->definitions) {
      for (const auto name : fusemat::jit::names_in(definition.text)) {
        const auto declares = [&](const auto& other) { return std::ranges::count(other.names, name) > 0; };
        if (name.global || declares(*part) || std::none_of(part + 1, parts.end(), declares)) continue;
        return std::string(name.word);
      }
    }
  }
  return "";
}

/// For each file that a dialect reads, the others whose parts it uses.
using Uses = std::map<std::string, std::set<std::string>>;

Uses uses_between_files(std::string_view folder) {
  using fusemat::jit::Name;
  std::map<std::string, std::vector<Name>> declared;
  std::map<std::string, std::vector<Name>> used;
  for (const fusemat::jit::PreludeFile& file : fusemat::jit::prelude_files()) {
    if (file.folder != "common" && file.folder != folder) continue;
    const std::string path = fmt::format("{}/{}", file.folder, file.name);
    for (const fusemat::jit::Part& part : fusemat::jit::parts_of(file.text)) {
      std::ranges::copy(part.names, std::back_inserter(declared[path]));
      for (const auto& definition : part.definitions)
        std::ranges::copy(names_used_by(definition), std::back_inserter(used[path]));
    }
  }
  Uses uses;
  for (const auto& [user, names] : used) {
    for (const Name name : names) {
      if (std::ranges::count(declared[user], name) > 0) continue;
      for (const auto& [home, own] : declared) {
        if (std::ranges::count(own, name) > 0) uses[user].insert(home);
      }
    }
  }
  return uses;
}

/// What is left when the files that use none of the rest, or that none of the rest uses, are taken away in turn.
Uses circles_in(Uses uses) {
  for (std::size_t before = 0; std::exchange(before, uses.size()) != uses.size();) {
    std::set<std::string> used;
    for (auto& entry : uses) {
      std::erase_if(entry.second, [&](const std::string& file) { return !uses.contains(file); });
      used.insert(entry.second.begin(), entry.second.end());
    }
    std::erase_if(uses, [&](const auto& entry) { return entry.second.empty() || !used.contains(entry.first); });
  }
  return uses;
}

}  // namespace

TEST_SUITE("host") {
  TEST_CASE("a kernel gets only the parts that it uses") {
    for (const Dialect dialect : {Dialect::Cuda, Dialect::Cpu}) {
      CHECK_FALSE(has(prelude_for("y = a + b;  // exp(double)", dialect), "return"));

      const std::string for_float = prelude_for("float y = fm::sigmoid(x);", dialect);
      CHECK(for_float.find("float exp(float") < for_float.find("T sigmoid(T"));
      CHECK_FALSE(has(for_float, "double exp(double"));
      CHECK_FALSE(has(for_float, "complex"));
      CHECK_FALSE(has(for_float, "tanh"));

      CHECK(has(prelude_for("double y = fm::sigmoid(x);", dialect), "double exp(double"));
      CHECK(has(prelude_for("complex128 y = fm::exp(x);", dialect), "double exp(double"));
      CHECK_FALSE(has(prelude_for("bfloat16 y = fm::cast<bfloat16>(x);", dialect), "round_to_float16"));
    }
  }

  TEST_CASE("a source uses complex numbers just when it defines them") {
    for (const char* code :
         {"float y;", "complex64 y;", "fm::complex<T> y;", "fm::exp(x); // complex64", "fm::ScaledProduct"}) {
      const fusemat::jit::Source source = with_prelude("", code, Dialect::Cpu);
      INFO(std::string(code));
      CHECK(source.uses_complex == has(source.text, "struct complex"));
    }
  }

  TEST_CASE("prelude_defines tells the dialects apart") {
    CHECK(fusemat::jit::prelude_defines("fast_rsqrt", Dialect::Cuda));
    CHECK_FALSE(fusemat::jit::prelude_defines("fast_rsqrt", Dialect::Cpu));
    CHECK_FALSE(fusemat::jit::prelude_defines("fast_", Dialect::Cuda));
  }

  TEST_CASE("whichever operation comes first, every overload precedes its uses") {
    for (const Dialect dialect : {Dialect::Cuda, Dialect::Cpu}) {
      for (const OpRow& operation : fusemat::detail::op_table) {
        const std::string code = fusemat::jit::prelude_function(operation.op, DType::Complex64, dialect) +
                                 " float16 bfloat16 complex64 complex128";
        INFO(code);
        CHECK(first_early_use(prelude_for(code, dialect)) == "");
      }
    }
  }

  TEST_CASE("no files use each other in a circle") {
    CHECK(circles_in({{"a", {"b"}}, {"b", {"c", "d"}}, {"c", {"b"}}, {"d", {}}}) == Uses{{"b", {"c"}}, {"c", {"b"}}});
    for (const char* folder : {"cuda", "cpu"}) {
      const Uses uses = uses_between_files(folder);
      CHECK(uses.at("common/complex.h").contains("common/math.h"));
      CHECK(fmt::format("{}", circles_in(uses)) == "{}");
    }
  }

  TEST_CASE("every operation compiles for every type that it admits") {
    for (const DType type : types_of()) {
      INFO(row(type).name);
      CHECK_NOTHROW(fusemat::jit::host_compiler().compile(uses_of(type, Dialect::Cpu)));
#ifdef FUSEMAT_HAVE_CUDA
      for (const int architecture : {fusemat::jit::nvrtc_architectures().front(), 90}) {
        CHECK_NOTHROW(fusemat::jit::compile_to_ptx(uses_of(type, Dialect::Cuda), architecture));
      }
#endif
    }
  }

#ifdef FUSEMAT_HAVE_CUDA
  TEST_CASE("the inline PTX assembles for every architecture, and a draw costs one Philox block") {
    const std::string code = R"(extern "C" __global__ void uses(float* x, u64 seed, u64 block) {
      x[0] = fm::cast<float>(fm::cast<float16>(x[0])) + fm::cast<float>(fm::cast<bfloat16>(x[1]));
      x[1] = fm::minimum(x[1], x[2]) + fm::maximum(x[1], x[2]) + fm::tanh(x[1]);
      x[2] = fm::fast_sqrt(x[2]) + fm::fast_rsqrt(x[2]) + fm::fast_log(x[2]) + fm::fast_tanh(x[2]);
      #pragma unroll
      for (int place = 0; place < 4; ++place) x[3 + place] = fm::normal<float>(seed, block, place);
    })";
    const fusemat::jit::Source source = with_prelude("uses", code, Dialect::Cuda);
    for (const int architecture : fusemat::jit::nvrtc_architectures()) {
      INFO(architecture);
      CHECK(fusemat::jit::measure_resources(source, architecture).stack_bytes == 0);
    }

    const std::string ptx = fusemat::jit::compile_to_ptx(source, 90);
    const auto count = [&](std::string_view instruction) {
      int found = 0;
      for (auto at = ptx.find(instruction); at != std::string::npos; at = ptx.find(instruction, at + 1)) ++found;
      return found;
    };
    CHECK(count("mul.wide.u32") + count("mul.lo.s64") == 20);
  }
#endif
}
