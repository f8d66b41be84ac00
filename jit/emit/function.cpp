#include "jit/emit/function.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "jit/emit/names.hpp"
#include "jit/source.hpp"

namespace fusemat::jit {
namespace {

// A missing return, and a variable that is used before it is set.
constexpr std::string_view strict_nvrtc = R"(#pragma nv_diagnostic push
#pragma nv_diag_error 940, 549
)";
constexpr std::string_view strict_host = R"(#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wreturn-type"
#pragma GCC diagnostic error "-Wuninitialized"
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wsometimes-uninitialized"
#else
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
)";

/// NVRTC accepts `return;` where a value is due, but no compiler accepts `return void();` there.
std::string with_explicit_void(std::string body) {
  constexpr std::string_view keyword = "return";
  constexpr std::string_view blanks = " \t\r\n";
  constexpr std::string_view before_a_statement = " \t\r\n;:{})";
  for (auto at = body.find(keyword); at != std::string::npos; at = body.find(keyword, at + 1)) {
    const std::size_t next = body.find_first_not_of(blanks, at + keyword.size());
    const bool is_keyword = at == 0 || before_a_statement.find(body[at - 1]) != std::string_view::npos;
    if (is_keyword && next != std::string::npos && body[next] == ';') body.insert(next, " void()");
  }
  return body;
}

/// Early versions of NVRTC 12 say nothing of a missing return, but their optimiser shows whether the end is reachable.
std::string guard_of_end(std::string title) {
  std::ranges::replace_if(title, [](char c) { return c == '%' || c == '{' || c == '|' || c == '}'; }, '_');
  return fmt::format(
      "#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 4\n"
      "asm volatile(\"{}{}: the body can end without a return statement\");\n#endif\n",
      refusal_marker, title);
}

}  // namespace

std::string function_text(const detail::UserFunction& function, Dialect dialect) {
  std::vector<std::string> parameters;
  parameters.reserve(function.parameters.size());
  for (std::size_t k = 0; k < function.parameters.size(); ++k) {
    parameters.push_back(fmt::format("{} {}", row(function.parameter_types[k]).source, function.parameters[k]));
  }
  std::string title = function.name.substr(0, 80);
  std::ranges::replace_if(title, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?'; }, '_');

  const bool on_gpu = dialect == Dialect::Cuda;
  std::string text = "// A Function, which may use fm::user_math.\n";
  text += on_gpu ? strict_nvrtc : strict_host;
  text += fmt::format("__device__ inline {} {}({}) {{\n", row(function.result).source, name_of(function),
                      fmt::join(parameters, ", "));
  // The `#line` makes the compiler report an error by the function's name, and its line in the body.
  text += fmt::format("#line 1 \"{}\"\n{}\n\n", title, on_gpu ? with_explicit_void(function.body) : function.body);
  if (on_gpu) text += guard_of_end(title);
  return text + fmt::format("}}\n#pragma {} pop\n#line 1 \"kernel\"\n\n", on_gpu ? "nv_diagnostic" : "GCC diagnostic");
}

}  // namespace fusemat::jit
