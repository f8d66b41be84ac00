#include "fusemat/detail/ops/attention.hpp"
#include "fusemat/detail/ops/convolve.hpp"
#include "fusemat/detail/ops/einsum.hpp"
#include "fusemat/detail/ops/reduce.hpp"
#include "ops/steps.hpp"
#include "products.hpp"

namespace differential {
namespace {

namespace fd = fusemat::detail;

fd::ops::Labels labels_of(const std::string& text) {
  fd::ops::Labels labels{.rank = static_cast<int>(text.size())};
  std::ranges::copy(text, labels.characters.begin());
  return labels;
}

fd::Ref contract(const Contraction& form, const fd::Ref& a, const fd::Ref& b) {
  if (!form.by_axes) {
    return fd::ops::einsum(std::array{a, b}, std::array{labels_of(form.a), labels_of(form.b)}, labels_of(form.result),
                           promote(a->type, b->type));
  }
  Dims of_a;
  Dims of_b;
  for (int axis = 0; axis < a->shape.size(); ++axis) {
    if (const std::size_t partner = form.b.find(form.a[axis]); partner != std::string::npos) {
      of_a.push_back(axis);
      of_b.push_back(static_cast<std::int64_t>(partner));
    }
  }
  return fd::ops::tensordot(a, b, of_a, of_b);
}

fd::Ref filter(const Filter& form, const fd::Ref& a, const fd::Ref& w) {
  const fd::ops::Sliding sliding{form.mode, form.axis};
  return form.correlates ? fd::ops::correlate(a, w, sliding) : fd::ops::convolve(a, w, sliding);
}

fd::Ref attend(const Attention& form, DType type, std::span<const fd::Ref> operands) {
  fd::ops::Attention call(operands[0], operands[1], operands[2], type, form.scale);
  if (operands.size() > 3) call.mask_by(operands[3]);
  if (form.slope != 0) {
    fd::Ref distance = fd::ops::cast_to(fd::ops::step(Op::Subtract, call.query_numbers(), call.key_numbers()), type);
    call.replace_scores(
        fd::ops::step(Op::Add, call.scores(), fd::ops::step(Op::Multiply, std::move(distance), form.slope)));
  }
  return std::move(call).result(form.causal);
}

}  // namespace

fd::Ref composed_by_library(const Statement& s, std::span<const fd::Ref> operands) {
  if (const auto* form = std::get_if<Contraction>(&s.form)) return contract(*form, operands[0], operands[1]);
  if (const auto* form = std::get_if<Filter>(&s.form)) return filter(*form, operands[0], operands[1]);
  if (const auto* form = std::get_if<Attention>(&s.form)) return attend(*form, s.type, operands);
  if (const auto* form = std::get_if<Layer>(&s.form)) {
    return fd::ops::conv_layer(operands[0], operands[1], {form->stride, form->padding, form->dilation, form->groups});
  }
  if (std::holds_alternative<LogSumExp>(s.form)) return fd::ops::logsumexp(operands[0], {Dims{s.axis}});
  return fd::ops::matrix_product(operands[0], operands[1], "matmul");
}

}  // namespace differential
