// A network's convolutional layer: one sum over the taps and the input channels, of two views that broadcast to
// {batch, places..., groups, out / groups, taps..., in / groups}.

#include "fusemat/detail/ops/arrange.hpp"
#include "fusemat/detail/ops/convolve.hpp"
#include "ops/finite.hpp"
#include "ops/folds.hpp"
#include "ops/steps.hpp"

namespace fusemat::detail::ops {
namespace {

constexpr std::string_view layer_name = "conv_layer";

/// How the windows move along one axis.
struct LayerAxis {
  std::int64_t stride, padding, dilation;
  std::int64_t span;     ///< from the first tap to the last
  std::int64_t windows;  ///< how many there are
};

std::int64_t option_along(int place, int places, const PerPlace& option, std::string_view name, std::int64_t least) {
  const Dims& numbers = option.numbers;
  if (numbers.size() != 1 && numbers.size() != places) {
    fail<ShapeError>(layer_name, "the {} {} is not one number, nor one for each of {} axes", name, shape_text(numbers),
                     places);
  }
  const std::int64_t number = numbers[numbers.size() == 1 ? 0 : place];
  if (number < least || number > max_elements) {
    fail<ValueError>(layer_name, "the {} {} is not between {} and 2^48", name, number, least);
  }
  return number;
}

PerAxis<LayerAxis> layer_axes(const Dims& x, const Dims& w, const ConvOptions& options) {
  const int places = x.size() - 2;
  PerAxis<LayerAxis> axes;
  for (int place = 0; place < places; ++place) {
    const std::int64_t stride = option_along(place, places, options.stride, "stride", 1);
    const std::int64_t padding = option_along(place, places, options.padding, "padding", 0);
    const std::int64_t dilation = option_along(place, places, options.dilation, "dilation", 1);
    const std::int64_t padded = x[1 + place] + 2 * padding;
    const WideInteger reach = WideInteger{dilation} * std::max<std::int64_t>(w[place] - 1, 0);
    if (reach >= padded) {
      fail<ShapeError>(layer_name, "the taps of {} with dilation {} do not fit axis {} of {} with padding {}",
                       shape_text(w), dilation, 1 + place, shape_text(x), padding);
    }
    const std::int64_t span = static_cast<std::int64_t>(reach) + 1;
    axes.push_back({stride, padding, dilation, span, (padded - span) / stride + 1});
  }
  return axes;
}

void check_channels(const Dims& x, const Dims& w, std::int64_t groups) {
  if (groups < 1) fail<ValueError>(layer_name, "the number of groups is {}, and must be at least 1", groups);
  const int last = x.size() - 1;
  if (x[last] != WideInteger{w[last - 1]} * groups || w[last] % groups != 0) {
    fail<ShapeError>(layer_name,
                     "the shapes {} and {} are not {{batch, places..., in}} and {{taps..., in / groups, out}} with "
                     "groups = {}, which must divide in and out",
                     shape_text(x), shape_text(w), groups);
  }
}

/// With its last axis cut into `groups` and what is in each.
Ref in_groups(Ref channels, std::int64_t groups) {
  const int last = channels->shape.size() - 1;
  const Dims shape = replace_axis(channels->shape, last, {groups, channels->shape[last] / groups});
  return reshape(std::move(channels), shape);
}

/// `count` elements, `step` apart, along `axis` of a view.
Pick spaced(int axis, std::int64_t step, std::int64_t count) { return {axis, 0, count > 1 ? step : 1}; }

/// {batch, places..., groups, 1, taps..., in / groups}
Ref layer_windows(Ref x, const Dims& w, const PerAxis<LayerAxis>& axes, std::int64_t groups) {
  const int places = axes.size();
  const int first_tap = places + 3;
  Dims margin = Dims::filled(places + 2, 0);
  for (int place = 0; place < places; ++place) margin[1 + place] = axes[place].padding;
  Ref windows = in_groups(padded_with_zeros(std::move(x), {margin, margin}), groups);

  Dims shape = replace_axis(windows->shape, places + 2, {1});
  Picks picks = whole_axes(places + 2);
  picks.push_back({.axis = first_tap + places});
  for (int place = 0; place < places; ++place) {
    const LayerAxis& axis = axes[place];
    windows = slide(std::move(windows), 1 + place, axis.span);
    shape[1 + place] = axis.windows;
    picks[1 + place] = spaced(1 + place, axis.stride, axis.windows);
    shape.push_back(w[place]);
    picks.push_back(spaced(first_tap + place, axis.dilation, w[place]));
  }
  shape.push_back(w[places]);
  return view(std::move(windows), shape, picks);
}

/// {1, 1..., groups, out / groups, taps..., in / groups}
Ref layer_weights(Ref w, std::int64_t groups) {
  const int rank = w->shape.size();
  return with_rank(move_axis(in_groups(std::move(w), groups), {-2, -1}, {0, 1}), 2 * rank);
}

}  // namespace

Ref conv_layer(Ref x, Ref w, const ConvOptions& options) {
  const std::int64_t groups = options.groups.value;
  check_channels(x->shape, w->shape, groups);
  const PerAxis<LayerAxis> axes = layer_axes(x->shape, w->shape, options);
  Dims shape{x->shape[0]};
  for (const LayerAxis& axis : axes) shape.push_back(axis.windows);
  shape.push_back(w->shape[axes.size() + 1]);
  require_valid(shape, layer_name);
  if (element_count(shape) == 0 || element_count(w->shape) == 0) return empty_sums(x, w, shape);

  const FiniteCheck checked(layer_name, x, w);
  Ref windows = layer_windows(std::move(x), w->shape, axes, groups);
  Ref weights = layer_weights(std::move(w), groups);
  return checked(reshape(sum_of_products(std::move(windows), std::move(weights), axes.size() + 1, layer_name), shape));
}

}  // namespace fusemat::detail::ops
