// The disk cache by itself. Whole programs meet it in runtime/surroundings.cpp.

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"
#include "compile/disk_cache.hpp"
#include "support/child.hpp"

namespace {

namespace fs = std::filesystem;
using fusemat::jit::DiskCache;

constexpr std::int64_t limit = 200'000;

struct Cache {
  fusemat::TemporaryFolder root;
  DiskCache cache{root.path(), limit};

  [[nodiscard]] std::vector<fs::path> entries() const {
    std::vector<fs::path> found;
    for (const auto& file : fs::directory_iterator(cache.folder())) {
      if (file.path().extension() == ".kernel") found.push_back(file);
    }
    return found;
  }

  void age_entries() const {
    for (const auto& file : fs::directory_iterator(cache.folder())) {
      fs::last_write_time(file, file.last_write_time() - std::chrono::minutes(1));
    }
  }
};

TEST_SUITE("host") {
  TEST_CASE_FIXTURE(Cache, "an entry is found by its own key alone") {
    const std::string binary("bin\0ary\n", 8);
    CHECK_FALSE(cache.find("key"));
    cache.store("key", binary);
    CHECK(cache.find("key") == binary);
    CHECK_FALSE(cache.problem());

    const std::string entry = fusemat::read_file(entries().at(0));
    cache.store("kex", "other");
    for (const fs::path& file : entries()) fusemat::write_file(file, entry);  // as if the two hashes were equal
    CHECK_FALSE(cache.find("kex"));
  }

  TEST_CASE_FIXTURE(Cache, "an entry that is cut, extended or changed anywhere is a miss, and can be replaced") {
    cache.store("key", "binary");
    const fs::path file = entries().at(0);
    const std::string whole = fusemat::read_file(file);
    int hits = 0;
    const auto try_with = [&](const std::string& damaged) {
      fusemat::write_file(file, damaged);
      hits += cache.find("key") ? 1 : 0;
    };
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
      try_with(flipped);
      try_with(whole.substr(0, at));
    }
    try_with(whole + '\0');
    CHECK(hits == 0);
    cache.store("key", "binary");
    CHECK(cache.find("key") == "binary");
  }

  TEST_CASE_FIXTURE(Cache, "nothing is read that another user could have written") {
    cache.store("key", "binary");
    CHECK(fs::status(cache.folder()).permissions() == fs::perms::owner_all);
    for (const fs::path& path : {cache.folder(), entries().at(0)}) {
      for (const fs::perms permission : {fs::perms::group_write, fs::perms::others_write}) {
        fs::permissions(path, permission, fs::perm_options::add);
        CHECK_FALSE(cache.find("key"));
        CHECK(cache.problem().has_value() == (path == cache.folder()));
        fs::permissions(path, permission, fs::perm_options::remove);
        CHECK(cache.find("key"));
      }
    }
    const bool given_away = chown(cache.folder().c_str(), geteuid() + 1, -1) == 0;  // only root can
    CHECK(cache.find("key").has_value() == !given_away);
  }

  TEST_CASE_FIXTURE(Cache, "the cache stays under its limit, and keeps what is in use") {
    const std::string binary(10'000, 'x');
    cache.store("favourite", binary);
    fusemat::write_file(cache.folder() / "0.kernel.123-456", "what a killed writer left");
    for (int i = 0; i < 60; ++i) {
      age_entries();
      REQUIRE(cache.find("favourite"));
      cache.store(std::to_string(i), binary);
      REQUIRE(cache.usage().bytes <= limit);
    }
    CHECK(cache.usage().bytes > limit / 2);
    CHECK(cache.find("59"));
    CHECK_FALSE(cache.find("0"));
    CHECK_FALSE(fs::exists(cache.folder() / "0.kernel.123-456"));

    cache.store("too large", std::string(limit, 'x'));
    CHECK_FALSE(cache.find("too large"));
    CHECK(cache.find("59"));

    const DiskCache smaller(root.path(), limit / 4);
    smaller.store("new", binary);
    CHECK(smaller.usage().bytes <= limit / 4);
  }

  TEST_CASE_FIXTURE(Cache, "clearing removes the entries and nothing else") {
    cache.store("key", "binary");
    fusemat::write_file(cache.folder() / "notes.txt", "mine");
    CHECK(cache.usage().entries == 1);
    cache.clear();
    CHECK(cache.usage().entries == 0);
    CHECK(fs::exists(cache.folder() / "notes.txt"));
  }

  TEST_CASE_FIXTURE(Cache, "a cache that is off or has no usable folder keeps nothing, and says why") {
    fusemat::write_file(root.path() / "file", "");
    for (const DiskCache& useless :
         {DiskCache("", limit), DiskCache(root.path(), 0), DiskCache(root.path() / "file", limit)}) {
      useless.store("key", "binary");
      CHECK_FALSE(useless.find("key"));
      CHECK(useless.problem());
    }
    CHECK_FALSE(fs::exists(cache.folder()));
  }

  CHILD_CASE("a store that runs out of room") {
    const Cache fixture;
    const rlimit room{5000, 5000};
    std::signal(SIGXFSZ, SIG_IGN);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &room) == 0);
    fixture.cache.store("key", std::string(10'000, 'x'));
    CHECK_FALSE(fixture.cache.find("key"));
    CHECK(fixture.cache.usage().bytes == 0);
  }

  TEST_CASE("a write that fails half way leaves nothing behind") {
    check_child(run_child("a store that runs out of room"));
  }
}

}  // namespace
