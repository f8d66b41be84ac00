#include <doctest/doctest.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <boost/crc.hpp>
#include <csignal>
#include <fstream>
#include <fusemat/fusemat.hpp>
#include <sstream>

#include "base/files.hpp"
#include "io/npy_format.hpp"
#include "ops/rules.hpp"
#include "support/data.hpp"

namespace fm = fusemat;
namespace fs = std::filesystem;
using namespace std::string_literals;

namespace {

/// A file called a.npy in a folder of its own.
struct Scratch {
  fm::TemporaryFolder folder;
  fs::path path = folder.path() / "a.npy";

  [[nodiscard]] auto file_count() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  /// What loading `bytes` as a vector of int16 throws.
  [[nodiscard]] std::string refusal(const std::string& bytes) const {
    fm::write_file(path, bytes);
    try {
      (void)fm::load_npy<std::int16_t, 1>(path);
    } catch (const fm::IoError& error) {
      return error.what();
    }
    return "it loaded";
  }
};

std::string npy(const std::string& header, const std::string& elements = "") {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + elements;
}

std::string npy_of(std::string_view descr, std::string_view shape, const std::string& elements = "") {
  return npy(fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}\n", descr, shape), elements);
}

/// The shape and the checksum of the row-major elements, as the index of the outside files gives them.
std::string summary(const fm::detail::Ref& array) {
  std::string bytes(element_count(array->shape) * size_of(array->type), '\0');
  fm::detail::download(array, bytes.data());
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return fmt::format("({}) {:08x}", fmt::join(array->shape, ","), crc.checksum());
}

}  // namespace

TEST_CASE_FIXTURE(Scratch, "files that other programs saved load, or are refused, as their index says") {
  const auto files = data_path("npy");
  if (!files) return;
  std::ifstream index(*files / "index.tsv");
  std::string line;
  std::getline(index, line);
  int count = 0;
  for (; std::getline(index, line); ++count) {
    std::string name, expect, version, descr, fortran, shape, crc;
    std::istringstream(line) >> name >> expect >> version >> descr >> fortran >> shape >> crc;
    CAPTURE(name);
    if (expect == "refuse") {
      CHECK_THROWS_WITH_AS((void)(fm::load_npy<double, 1>(*files / name)), doctest::Contains("its elements are"),
                           fm::IoError);
      continue;
    }
    std::ifstream file(*files / name, std::ios::binary);
    const fm::io::NpyHeader header = fm::io::read_header(file);
    const fm::detail::Ref array = fm::detail::load_npy(*files / name, header.type, header.shape.size());
    CHECK(summary(array) == fmt::format("{} {}", shape, crc));

    fm::detail::save_npy(path, array);
    CHECK(fm::read_file(path).find(descr.substr(1) + "'") != std::string::npos);
    CHECK(summary(fm::detail::load_npy(path, header.type, header.shape.size())) == summary(array));
  }
  CHECK(count == 44);
}

TEST_CASE_FIXTURE(Scratch, "a saved file has the bytes that NumPy writes") {
  fm::save_npy(path, fm::Matrix<std::int16_t>{{1, 2, 3}, {4, 5, -1}});
  const std::string header = fmt::format("{:<117}\n", "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }");
  CHECK(fm::read_file(path) == npy(header, "\1\0\2\0\3\0\4\0\5\0\xFF\xFF"s));
  CHECK(file_count() == 1);
}

TEST_CASE_FIXTURE(Scratch, "loading converts as assignment does") {
  const fm::Vector<double> halves{0.5, -1.5};
  fm::save_npy(path, 2 * halves);
  CHECK(fm::load_npy<float, 1>(path).to_vector() == std::vector<float>{1, -3});
  CHECK_THROWS_WITH_AS((void)(fm::load_npy<int, 1>(path)), doctest::Contains("float64, which do not convert to int32"),
                       fm::IoError);
  CHECK_THROWS_WITH_AS((void)(fm::load_npy<double, 2>(path)), doctest::Contains("{2} has rank 1, not 2"), fm::IoError);
}

TEST_CASE_FIXTURE(Scratch, "integers load as any integer type that holds them") {
  using fm::detail::DType, fm::detail::ops::WideInteger;
  const auto save = [&](DType type, WideInteger value) {
    const auto bytes = static_cast<std::size_t>(size_of(type));
    const std::string element(reinterpret_cast<const char*>(&value), bytes);
    fm::write_file(path, fm::io::header_for(type, {3}) + std::string(bytes, '\0') + element + std::string(bytes, '\0'));
  };
  const std::array types{DType::Int8,  DType::Int16,  DType::Int32,  DType::Int64,
                         DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64};
  const auto ends_of = [](DType type) {
    const WideInteger count = WideInteger{1} << (8 * size_of(type));
    return kind_of(type) == fm::detail::Kind::Signed ? std::pair{-count / 2, count / 2 - 1}
                                                     : std::pair{WideInteger{0}, count - 1};
  };
  for (const DType stored : types) {
    for (const DType wanted : types) {
      const auto [low, high] = ends_of(wanted);
      for (const WideInteger value : {low - 1, low, high, high + 1}) {
        if (value < ends_of(stored).first || value > ends_of(stored).second) continue;
        save(stored, value);
        if (value == low || value == high) {
          CHECK(fm::detail::load_npy(path, wanted, 1)->type == wanted);
        } else {
          const std::string cause = fmt::format("it holds {}, which is out of range for {}", value, row(wanted).name);
          CHECK_THROWS_WITH_AS(fm::detail::load_npy(path, wanted, 1), doctest::Contains(cause.c_str()), fm::IoError);
        }
      }
    }
  }
  save(DType::Int64, 3000000000);
  CHECK(fm::load_npy<unsigned, 1>(path).to_vector() == std::vector<unsigned>{0, 3000000000, 0});
  save(DType::Int64, -128);
  CHECK(fm::load_npy<std::int8_t, 1>(path).to_vector() == std::vector<std::int8_t>{0, -128, 0});
  CHECK(refusal(npy_of(">i4", "(1,)", "\0\1\0\0"s)).find("it holds 65536") != std::string::npos);
}

TEST_CASE_FIXTURE(Scratch, "a finite number does not load as an infinity") {
  fm::save_npy(path, fm::Vector<double>{HUGE_VAL, std::nan(""), -1e300});
  CHECK_THROWS_WITH_AS((void)(fm::load_npy<float, 1>(path)), doctest::Contains("it holds -1e+300"), fm::IoError);
  fm::save_npy(path, fm::Vector<std::complex<double>>{{1, 1e39}});
  CHECK_THROWS_WITH_AS((void)(fm::load_npy<std::complex<float>, 1>(path)), doctest::Contains("1e+39"), fm::IoError);
  fm::save_npy(path, fm::Vector<int>{65520});
  CHECK_THROWS_WITH_AS((void)(fm::load_npy<fm::float16, 1>(path)), doctest::Contains("65520"), fm::IoError);
  fm::save_npy(path, fm::Vector<double>{-HUGE_VAL, 65519});
  CHECK(cast<float>(fm::load_npy<fm::float16, 1>(path)).to_vector() == std::vector<float>{-INFINITY, 65504});
}

TEST_CASE_FIXTURE(Scratch, "bfloat16 is saved as float") {
  fm::save_npy(path, fm::Vector<fm::bfloat16>{1.5F, 0x1p100F});
  CHECK(fm::read_file(path).find("'<f4'") != std::string::npos);
  CHECK(fm::load_npy<float, 1>(path).to_vector() == std::vector<float>{1.5F, 0x1p100F});
}

TEST_CASE_FIXTURE(Scratch, "a header reads the same however it was spelt") {
  const std::string elements = "\7\0\x09\0"s;
  const std::string plain = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,)}";
  for (const std::string& bytes : {
           npy(plain, elements + "and more bytes"),
           npy(R"({"shape":(2,),"fortran_order":True,"descr":"=i2"})", elements),
           npy("{ 'descr' : 'i2' ,\t'fortran_order' : False , 'shape' : ( 2L , ) , }  \r\n", elements),
           npy_of(">i2", "(2,)", "\0\7\0\x09"s),
           "\x93NUMPY\3\0"s.append(1, static_cast<char>(plain.size())).append(3, '\0').append(plain).append(elements),
       }) {
    fm::write_file(path, bytes);
    CHECK(fm::load_npy<std::int16_t, 1>(path).to_vector() == std::vector<std::int16_t>{7, 9});
  }
}

TEST_CASE_FIXTURE(Scratch, "any byte but 0 loads as true") {
  fm::write_file(path, npy_of("|b1", "(3,)", "\0\2\xFF"s));
  CHECK(fm::load_npy<int, 1>(path).to_vector() == std::vector{0, 1, 1});
}

TEST_CASE_FIXTURE(Scratch, "a bad file is refused with its path and the cause" * doctest::test_suite("host")) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "ends after 0 of the 8 bytes of its signature"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\3\4 an archive", ".npz"},
      {"\x93NUMPY\4\0\0\0"s, "version is 4"},
      {"\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "claims 4294967295 bytes, and the limit is 65535"},
      {npy("{'descr': '<i2', 'shape': (1,)}"), "lacks"},
      {npy("{'colour': 'red'}"), "unknown key \"colour\""},
      {npy("{'descr': '<i2' 'shape'"), "expected '}'"},
      {npy("{'descr': '<i2}"), "expected a string"},
      {npy("{'fortran_order': 0}"), "expected True or False"},
      {npy("{'descr': [('x', '<f4')]}"), "records"},
      {npy_of("|O", "(1,)"), "Python objects"},
      {npy_of("<f16", "(1,)"), "\"f16\" is not supported"},
      {npy_of("<i2", "(-1,)"), "expected an extent"},
      {npy_of("<i2", "(99999999999999999999,)"), "expected an extent"},
      {npy_of("<i2", "(1,1,1,1,1,1,1,1,1)"), "more than 8 axes"},
      {npy_of("<i2", "(0, 4294967296, 4294967296)"), "more than 281474976710656 elements"},
      {npy_of("<i2", "(100000000000000,)", "abc"), "ends after 3 of the 200000000000000 bytes of its elements"},
  };
  for (const auto& [bytes, cause] : cases) {
    const std::string message = refusal(bytes);
    CAPTURE(message);
    CHECK(message.find(path.string()) != std::string::npos);
    CHECK(message.find(cause) != std::string::npos);
  }

  const std::string whole = npy_of("<i2", "(2,)", "abcd");
  CHECK(refusal(whole) == "it loaded");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK(refusal(whole.substr(0, size)).find("the file ends") != std::string::npos);
  }
  CHECK_THROWS_WITH_AS((void)(fm::load_npy<int, 1>(folder.path())), doctest::Contains("folder"), fm::IoError);
  CHECK_THROWS_WITH_AS((void)(fm::load_npy<int, 1>(folder.path() / "b")), doctest::Contains("No such file"),
                       fm::IoError);
}

TEST_CASE_FIXTURE(Scratch, "a failed save leaves the old file whole" * doctest::test_suite("host")) {
  fm::write_file(path, "the old file");
  const fm::Vector<int> large = fm::from_host(std::vector<int>(1000));

  SUBCASE("when the disk takes only a part") {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{1000, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    CHECK_THROWS_WITH_AS(fm::save_npy(path, large), doctest::Contains("File too large"), fm::IoError);
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);
  }
  SUBCASE("when the array cannot be computed") {
    CHECK_THROWS_AS(fm::save_npy(path, take(large, fm::Vector<int>{1000}, fm::axis(0))), fm::IndexError);
  }
  SUBCASE("when the path is no place for a file") {
    CHECK_THROWS_WITH_AS(fm::save_npy(folder.path(), large), doctest::Contains("not a regular file"), fm::IoError);
    CHECK_THROWS_WITH_AS(fm::save_npy(folder.path() / "b/c.npy", large), doctest::Contains("b/c.npy"), fm::IoError);
    CHECK_THROWS_AS(fm::save_npy(path / "c.npy", large), fm::IoError);
  }
  CHECK(fm::read_file(path) == "the old file");
  CHECK(file_count() == 1);
}

TEST_CASE_FIXTURE(Scratch, "saving keeps a link a link, and a private file private" * doctest::test_suite("host")) {
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  const fs::path link = folder.path() / "it's a link";
  fm::write_file(path, "the old file");
  fs::permissions(path, private_file);
  fs::create_symlink(path, link);

  fm::save_npy(link, fm::Vector<int>{1, 2});
  CHECK(fs::is_symlink(link));
  CHECK(fs::status(path).permissions() == private_file);
  CHECK(fm::load_npy<int, 1>(path).to_vector() == std::vector{1, 2});
}

TEST_CASE_FIXTURE(Scratch, "saving through links makes a target that is missing" * doctest::test_suite("host")) {
  const fs::path here = folder.path();
  const fm::Vector<int> values{1, 2};
  fs::create_directories(here / "runs/last");
  fs::create_directory_symlink("runs/last", here / "latest");
  fs::create_symlink("latest/second", here / "first");
  fs::create_symlink("../../a.npy", here / "runs/last/second");  // from where the link is, not from `latest`
  fm::save_npy(here / "first", values);
  CHECK(fs::is_symlink(here / "first"));
  CHECK(fs::is_symlink(here / "runs/last/second"));
  CHECK(fm::load_npy<int, 1>(path).to_vector() == std::vector{1, 2});

  fs::create_symlink("loop", here / "loop");
  fs::create_symlink("nowhere/b.npy", here / "astray");
  CHECK_THROWS_WITH_AS(fm::save_npy(here / "loop", values), doctest::Contains("symbolic links"), fm::IoError);
  CHECK_THROWS_WITH_AS(fm::save_npy(here / "astray", values), doctest::Contains("No such file"), fm::IoError);
  CHECK(fs::is_symlink(here / "loop"));
  CHECK(fs::is_symlink(here / "astray"));
  CHECK(file_count() == 6);
}
