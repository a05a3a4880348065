#include "compiler/codegen/vector_text.hpp"

#include <fmt/format.h>

namespace tapibench::compiler {

namespace {

bool is_integer(LaneType type) { return type < LaneType::kFloat; }

/// Fills the lanes that nothing reads so that the shuffle is one that CPUs have: a rotation, or else a blend.
std::vector<int> completed(std::vector<int> pattern, int source_lanes) {
  const auto is_read = [](int lane) { return lane != kAnyLane; };
  const auto first = std::find_if(pattern.begin(), pattern.end(), is_read);
  const int shift = *first - static_cast<int>(first - pattern.begin());
  const auto rotated = [&](size_t lane) {
    return ((static_cast<int>(lane) + shift) % source_lanes + source_lanes) % source_lanes;
  };
  bool rotates = true;
  for (size_t lane = 0; lane < pattern.size(); ++lane)
    rotates = rotates && (!is_read(pattern[lane]) || pattern[lane] == rotated(lane));
  for (size_t lane = 0; lane < pattern.size(); ++lane) {
    if (!is_read(pattern[lane])) pattern[lane] = rotates ? rotated(lane) : *first;
  }
  return pattern;
}

}  // namespace

std::string VectorText::type_text(LaneType type, int lanes) const {
  const std::string one = vectors_.lanes[static_cast<size_t>(type)];
  return lanes == 1 ? one : filled(dialect_.vector_type, {one, std::to_string(lanes)});
}

std::string VectorText::converted(const std::string& text, LaneType from, LaneType to, int lanes) const {
  if (from == to) return text;
  const bool keeps_bits = bytes_of(from) == bytes_of(to) && is_integer(from) && is_integer(to);
  return filled(keeps_bits ? vectors_.reinterpret : vectors_.convert, {type_text(to, lanes), text});
}

std::string VectorText::converted(const Expr& value, LaneType to, int lanes) const {
  if (value.lanes() > 1) return converted(text_(value), type_of_lanes(value), to, lanes);
  const std::string text = text_(value);
  return filled(
      dialect_.vector,
      {type_text(to, lanes), value.type() == Type::kBool ? filled(vectors_.mask_of_truth, {text}) : text});
}

std::string VectorText::of_lanes(LaneType type, const Names& lanes) const {
  return filled(dialect_.vector, {type_text(type, static_cast<int>(lanes.size())), join(lanes, ", ")});
}

std::string VectorText::of_lane(const Expr& vector, int lane) const {
  const std::string text = filled(dialect_.lane, {text_(vector), fmt::format("{:x}", lane)});
  const LaneType type = type_of_lanes(vector);
  return type < LaneType::kInt32 ? filled(dialect_.vector, {type_text(LaneType::kInt32, 1), text}) : text;
}

std::string VectorText::of_shuffle(const Expr& shuffle) const {
  const LaneType type = type_of_lanes(shuffle);
  const Expr first = shuffle.operand(0);
  const Expr second = shuffle.operand(1);
  const bool has_one_source = is_same(first, second);
  const auto whole = [&](const Expr& source) { return converted(source, type, source.lanes()); };
  const std::array<std::string, 2> texts = {whole(first), whole(second)};
  Names lanes;
  std::string digits;
  for (const int lane :
       completed(code_.pattern_of(shuffle), first.lanes() + (has_one_source ? 0 : second.lanes()))) {
    const bool is_of_first = lane < first.lanes();
    const std::string& source = texts[is_of_first ? 0 : 1];
    const std::string digit = fmt::format("{:x}", is_of_first ? lane : lane - first.lanes());
    lanes.push_back((is_of_first ? first : second).lanes() == 1 ? source
                                                                : filled(dialect_.lane, {source, digit}));
    digits += digit;
  }
  return has_one_source ? filled(dialect_.lane, {texts[0], digits}) : of_lanes(type, lanes);
}

std::string VectorText::helpers_for(Element element, int lanes, int alignment, bool is_bounded) {
  const LaneType type = lane_type_of(element);
  const Names numbers = {type_text(type, 1), lanes == 1 ? "" : std::to_string(lanes),
                         std::to_string(alignment == 0 ? lanes * bytes_of(type) : alignment)};
  add_once(definitions_, filled(vectors_.define_unaligned, numbers));
  if (is_bounded) add_once(definitions_, filled(vectors_.define_bounded, numbers));
  return filled(vectors_.unaligned_name, numbers);
}

std::string VectorText::loaded(const Load& load, int lanes, const std::string& address) {
  const Memory& memory = code_.memories[load.memory];
  if (load.alignment == 0)
    return access_text(dialect_, memory, type_text(lane_type_of(load.element), lanes), address);
  return filled(vectors_.unaligned_load,
                {helpers_for(load.element, lanes, load.alignment, false), memory.name + " + " + address});
}

std::string VectorText::of_load(const Expr& load) {
  const Load& from = load.node().as<Load>();
  const std::vector<Expr> operands = load.operands();
  if (operands.size() == 1) return loaded(from, load.lanes(), text_(operands[0]));
  return filled(vectors_.bounded_load, {helpers_for(from.element, load.lanes(), from.alignment, true),
                                        code_.memories[from.memory].name + " + " + text_(operands[0]),
                                        text_(operands[1]), text_(operands[2])});
}

std::string VectorText::of_store(const VectorStore& store) {
  const Memory& memory = code_.memories[store.memory];
  const LaneType type = lane_type_of(store.element);
  const std::string value = converted(store.value, type, store.lanes);
  const auto helpers = [&] {
    return helpers_for(store.element, store.lanes, store.alignment, store.length.has_value());
  };
  if (store.length) {
    return filled(vectors_.bounded_store, {helpers(), memory.name + " + " + text_(store.row),
                                           text_(store.index), text_(*store.length), value});
  }
  const std::string address =
      fmt::format("{} + {} * {}", text_(store.row), text_(store.index), bytes_of(type));
  if (store.alignment == 0)
    return access_text(dialect_, memory, type_text(type, store.lanes), address) + " = " + value;
  return filled(vectors_.unaligned_store, {helpers(), memory.name + " + " + address, value});
}

std::string VectorText::of_gather(const Expr& gather) {
  const Load& from = gather.node().as<Load>();
  const LaneType type = lane_type_of(from.element);
  Names lanes;
  for (int lane = 0; lane < gather.lanes(); ++lane) {
    const std::string address = text_(gather.operand(0)) + " + " + of_lane(gather.operand(1), lane);
    lanes.push_back(loaded(from, 1, address));
  }
  return of_lanes(type, lanes);
}

std::string VectorText::of_arithmetic(const Expr& vector, const LaneSignature& signature) {
  const Node node = vector.node();
  Names texts(3);
  const std::vector<Expr> operands = vector.operands();
  for (size_t i = 0; i < operands.size(); ++i)
    texts[i] = converted(operands[i], signature.operands[i], node.lanes);
  if (node.code == Opcode::kSelect && operands[0].lanes() == 1) {
    texts[0] = text_(operands[0]);
  } else if (node.code == Opcode::kSelect && node.type == Type::kDouble) {
    texts[0] = filled(vectors_.mask_for_doubles, {texts[0], std::to_string(node.lanes)});
  }
  texts.push_back(std::to_string(node.lanes));
  const bool is_refined =
      node.type == Type::kFloat && (node.code == Opcode::kDivide || node.code == Opcode::kSqrt);
  if (is_refined) add_once(definitions_, filled(vectors_.define_rounding, {texts.back()}));
  const std::string text = filled(pattern_in(vectors_.spellings, node.code, node.type), texts);
  const bool compares_doubles = node.type == Type::kBool && operands[0].type() == Type::kDouble;
  return compares_doubles ? filled(vectors_.convert, {type_text(signature.result, node.lanes), text}) : text;
}

std::string VectorText::of_node(const Expr& vector) {
  const LaneSignature signature = signature_of(vector);
  std::string text;
  switch (vector.node().code) {
    case Opcode::kUsually:
      return as_type_of(vector.operand(1), vector);
    case Opcode::kShuffle:
      return of_shuffle(vector);
    case Opcode::kSeries: {
      Names numbers;
      for (const int number : code_.pattern_of(vector))
        numbers.push_back(std::to_string(vector.type() == Type::kBool ? -number : number));
      return of_lanes(signature.result, numbers);
    }
    case Opcode::kLoad:
      text = of_load(vector);
      break;
    case Opcode::kGather:
      text = of_gather(vector);
      break;
    default:
      text = of_arithmetic(vector, signature);
  }
  return converted(text, signature.result, type_of_lanes(vector), vector.lanes());
}

}  // namespace tapibench::compiler
