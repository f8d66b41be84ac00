#include "inspect/repeats.hpp"

#include <algorithm>
#include <map>

namespace fusemat::plan {
namespace {

constexpr int longest_body = 1024;  // bounds the search

// Two or three like kernels are more likely parts of one formula than turns of a loop, and each is worth reading.
constexpr int fewest_hidden = 3;

class Folder {
 public:
  explicit Folder(std::span<const int> kinds) {
    for (const int kind : kinds) stretches_.push_back({kind});
  }

  /// The shortest bodies go first, since folding them may show that longer ones are alike.
  std::vector<Stretch> run() && {
    for (int period = 1; period <= std::min(longest_body, size() / 2);) period = fold(period) ? 1 : period + 1;
    return std::move(stretches_);
  }

 private:
  [[nodiscard]] int size() const { return static_cast<int>(stretches_.size()); }

  /// Says whether any body of `period` stretches repeats.
  bool fold(int period) {
    std::vector<Stretch> folded;
    int done = 0;
    const auto keep_until = [&](int end) {
      for (; done < end; ++done) folded.push_back(std::move(stretches_[done]));
    };
    for (int first = 0; first + 2 * period <= size();) {
      int end = first + period;
      while (end < size() && stretches_[end].kind == stretches_[end - period].kind) ++end;
      const int times = (end - first) / period;
      const std::span<const Stretch> body = std::span(stretches_).subspan(first, period);
      if (times < 2 || (times - 1) * length_of(body) < fewest_hidden) {
        first = end - period + 1;
        continue;
      }
      keep_until(first);
      folded.push_back(repeated(body, times));
      done = first += times * period;
    }
    if (done == 0) return false;
    keep_until(size());
    stretches_ = std::move(folded);
    return true;
  }

  static int length_of(std::span<const Stretch> body) {
    int length = 0;
    for (const Stretch& part : body) length += part.length;
    return length;
  }

  Stretch repeated(std::span<const Stretch> body, int times) {
    std::vector<int> description{times};
    for (const Stretch& part : body) description.push_back(part.kind);
    const int kind = kinds_.try_emplace(description, -1 - static_cast<int>(kinds_.size())).first->second;
    return {kind, times * length_of(body), times, {body.begin(), body.end()}};
  }

  std::vector<Stretch> stretches_;
  std::map<std::vector<int>, int> kinds_;  ///< of the folded stretches, which are negative
};

}  // namespace

std::vector<Stretch> fold_repeats(std::span<const int> kinds) { return Folder(kinds).run(); }

}  // namespace fusemat::plan
