#include "plan/graph_builder.hpp"

#include <boost/container_hash/hash.hpp>

namespace fusemat::plan {
namespace {

/// Of the parts that most often tell values apart.
std::size_t hash_of(const Definition& definition) {
  std::size_t hash = boost::hash_value(definition.operands);
  boost::hash_combine(hash, definition.op);
  boost::hash_combine(hash, definition.word);
  for (const Slice& slice : definition.slices) boost::hash_combine(hash, slice.word + slice.start);
  return hash;
}

}  // namespace

ValueId GraphBuilder::add(Value value) {
  const auto id = static_cast<ValueId>(values_.size());
  // Each literal array may become the memory that another scatter writes to.
  if (value.op != Op::Data && (value.op != Op::Const || value.word >= 0)) {
    const std::size_t hash = hash_of(value);
    for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
      if (values_[known->second] != value) continue;
      inherit(known->second, value);
      return known->second;
    }
    by_hash_.emplace(hash, id);
  }
  values_.push_back(std::move(value));
  return id;
}

void GraphBuilder::inherit(ValueId id, const Value& original) {
  for (bool Value::* const flag : {&Value::recorded, &Value::output, &Value::wanted, &Value::assigned}) {
    values_[id].*flag = values_[id].*flag || original.*flag;
  }
}

Graph GraphBuilder::finish(std::vector<ValueId> of_node) && {
  const auto count = static_cast<ValueId>(values_.size());
  std::vector<bool> live(count);
  for (ValueId id = count - 1; id >= 0; --id) {
    live[id] = live[id] || values_[id].output;
    if (!live[id]) continue;
    for (const ValueId operand : values_[id].operands) live[operand] = true;
  }

  Graph graph{{}, std::move(of_node)};
  graph.values.reserve(count);
  std::vector<ValueId> renumbered(count, no_value);
  for (ValueId id = 0; id < count; ++id) {
    if (!live[id]) continue;
    renumbered[id] = graph.size();
    Value& value = graph.values.emplace_back(std::move(values_[id]));
    value.users.clear();
    for (ValueId& operand : value.operands) {
      operand = renumbered[operand];
      graph[operand].users.push_back(renumbered[id]);
    }
  }
  for (ValueId& id : graph.of_node) id = id == no_value ? no_value : renumbered[id];
  return graph;
}

}  // namespace fusemat::plan
