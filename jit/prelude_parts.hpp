#pragma once

// The format of the files in jit/prelude/.
//
// A *part* is a paragraph whose first line is `// name[, name...]: what it is`, with those that follow it and start
// with an indent or a `#`. Any other paragraph is a comment on the file. A part goes in namespace `fm`, and is used by
// writing `fm::name`. One whose names are written `::name` goes at global scope; a kernel uses it by writing `name`,
// and another part by writing `::name` (element types need no `::`). Parts may share a name. Neither parts nor files
// may depend on each other in a circle, though a file may add overloads to a name that another declares and uses.
//
// A function with a parameter that is a `double`, a 16-bit float or complex is left out of a kernel that has no other
// use for that type.

#include <cstdint>
#include <string_view>
#include <vector>

namespace fusemat::jit {

/// `fm::word`, or a word at global scope.
struct Name {
  std::string_view word;
  bool global = false;

  friend bool operator==(const Name&, const Name&) = default;
};

/// A set of the types whose overloads can be left out, one bit each.
using OptionalTypes = std::uint8_t;

/// One top-level declaration of a part.
struct Definition {
  std::string_view text;
  OptionalTypes parameter_types = 0;
};

struct Part {
  std::string_view heading;
  std::vector<Name> names;
  std::vector<Definition> definitions;
};

/// The parts of one file. They point into `file`.
std::vector<Part> parts_of(std::string_view file);

/// The names that `code` uses, with repeats. In a `//` comment, only those written `fm::name` count.
std::vector<Name> names_in(std::string_view code);

/// Those that may name other parts. A word with no `::` before it is local or is being declared, unless it is a type.
std::vector<Name> names_used_by(const Definition& definition);

/// The set that holds the type called `name`; empty if that is not an optional type.
OptionalTypes optional_type(Name name);

}  // namespace fusemat::jit
