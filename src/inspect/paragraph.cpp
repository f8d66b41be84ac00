#include "inspect/paragraph.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace fusemat::plan {
namespace {

constexpr std::size_t most_statements = 12, most_listed = 8;

/// Keeps the first of `lines`, and the `last` ones, if there are more than `most`.
std::vector<std::string> abridged(std::vector<std::string> lines, std::size_t most, std::ptrdiff_t last,
                                  std::string_view noun) {
  if (lines.size() <= most) return lines;
  const auto left_out = static_cast<std::ptrdiff_t>(lines.size() - most + 1);
  *lines.erase(lines.end() - last - left_out, lines.end() - last - 1) = fmt::format("... {} more {}", left_out, noun);
  return lines;
}

class Paragraph final : public Vocabulary {
 public:
  Paragraph(std::span<const Launch* const> alike, const UnseenArrays& unseen, Glossary& glossary)
      : alike_(alike), first_(*alike.front()), unseen_(unseen), glossary_(glossary) {}

  std::vector<std::string> write() {
    const Task& task = first_.task();
    std::vector<std::string> lines;
    const auto add = [&](std::string_view start, const std::vector<std::string>& texts) {
      for (const std::string& text : texts) lines.push_back(fmt::format("{}{}", start, text));
    };
    add("    ",
        abridged(formulas_of(first_.named.plan, first_.graph, first_.number, *this), most_statements, 2, "lines"));
    add("  with   ", abridged(series_, most_listed, 0, "numbers"));
    add("  reads  ", abridged(reads(), most_listed, 0, "arrays"));
    add("  stores ", abridged(stores(), most_listed, 0, "arrays"));
    const std::string bytes = format_bytes(static_cast<double>(task.bytes_read + task.bytes_written));
    lines.push_back(has_late_length_ ? fmt::format("  moves  at most {}, as longer slices share this plan", bytes)
                                     : "  moves  " + bytes);
    return lines;
  }

  [[nodiscard]] bool is_named(ValueId id) const override { return glossary_.is_named_by_user(identity_of(id)); }
  std::string name(ValueId id) override { return glossary_.name(identity_of(id)); }
  std::string name(const detail::UserFunction& function) override { return glossary_.name(function); }

  jit::Expression scalar(ValueId constant) override {
    if (std::string symbol = symbol_for({constant}, "scalar"); !symbol.empty()) return {std::move(symbol)};
    return {first_.number_in({constant}).value_or(""), jit::Expression::Unary};
  }

  Quantity start(ValueId id, int axis) override {
    return {first_.quantity_in({id, axis}).value_or(0), symbol_for({id, axis}, "start")};
  }

  Quantity length(ValueId id, int axis) override {
    has_late_length_ = true;
    return {first_.quantity_in({id, axis, true}).value_or(0), symbol_for({id, axis, true}, "length")};
  }

 private:
  [[nodiscard]] Glossary::Identity identity_of(ValueId id) const {
    return glossary_.identity_of(first_.evaluation, id);
  }
  std::string declaration(ValueId id) { return fmt::format("{}: {}", name(id), type_and_shape(first_.graph[id])); }

  /// Empty if the number is known, and the same in every launch.
  std::string symbol_for(Blank blank, std::string_view stem) {
    const std::vector<Blank>& blanks = first_.outline.blanks;
    const auto place = static_cast<std::size_t>(std::ranges::find(blanks, blank) - blanks.begin());
    if (!first_.number_in(blank))
      return glossary_.symbol(stem, fmt::format("word {} of {}", first_.word_of(blank), first_.evaluation));
    if (place == blanks.size()) return {};  // of a broadcast that shows only because the user named it

    std::vector<std::string> numbers;
    numbers.reserve(alike_.size());
    for (const Launch* launch : alike_)
      numbers.push_back(launch->number_in(launch->outline.blanks[place]).value_or("?"));
    if (std::ranges::count(numbers, numbers.front()) == std::ssize(numbers)) return {};
    const std::string& symbol = glossary_.symbol(stem, fmt::format("{}", fmt::join(numbers, " ")));
    if (numbers.size() > 5) *numbers.erase(numbers.begin() + 3, numbers.end() - 2) = "...";
    std::string line = fmt::format("{} = {}", symbol, fmt::join(numbers, ", "));
    if (std::ranges::count(series_, line) == 0) series_.push_back(std::move(line));
    return symbol;
  }

  std::vector<std::string> reads() {
    std::vector<std::string> lines;
    for (std::size_t k = 0; k < first_.outline.reads.size(); ++k) {
      const auto array_of = [&](const Launch* launch) {
        return glossary_.identity_of(launch->evaluation, launch->outline.reads[k]);
      };
      const Glossary::Identity own = array_of(&first_);
      std::string& line = lines.emplace_back(declaration(first_.outline.reads[k]));
      if (unseen_.contains(own)) line += fmt::format(", from kernel {}", unseen_.at(own));
      const auto next = std::ranges::find_if(alike_, [&](const Launch* launch) { return array_of(launch) != own; });
      if (next != alike_.end() && !unseen_.contains(array_of(*next))) {
        line += fmt::format(" (then {}, and so on)", glossary_.name(array_of(*next)));
      }
    }
    return lines;
  }

  std::vector<std::string> stores() {
    std::vector<std::string> lines;
    for (const ValueId id : first_.task().results(first_.named.plan.graph)) {
      const std::string_view reason = first_.task().copies ? "a copy to write to, as the original is still in use"
                                                           : to_string(first_.named.plan.reasons[id]);
      lines.push_back(fmt::format("{} ({})", declaration(id), reason));
    }
    return lines;
  }

  std::span<const Launch* const> alike_;
  const Launch& first_;
  const UnseenArrays& unseen_;
  Glossary& glossary_;
  bool has_late_length_ = false;
  std::vector<std::string> series_;  ///< of the numbers that change from one launch to the next
};

}  // namespace

std::vector<std::string> paragraph_on(std::span<const Launch* const> alike, const UnseenArrays& unseen,
                                      Glossary& glossary) {
  return Paragraph(alike, unseen, glossary).write();
}

}  // namespace fusemat::plan
