#pragma once

#include <fusemat/fusemat.hpp>
#include <map>
#include <string_view>

using Pages = std::map<std::string_view, void (*)()>;

/// The code of each page of the manual, by its file's stem.
extern const Pages pages;
