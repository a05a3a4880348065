#include "compiler/graph/interpreter.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <opencv2/core.hpp>
#include <stdexcept>

namespace tapibench::compiler {

namespace {

float float_in(Word word) {
  float value = 0;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

Word apply_to_floats(Opcode code, float a, float b, float c) {
  switch (code) {
    case Opcode::kAdd:
      return word_of(a + b);
    case Opcode::kSubtract:
      return word_of(a - b);
    case Opcode::kMultiply:
      return word_of(a * b);
    case Opcode::kDivide:
      return word_of(a / b);
    case Opcode::kMin:
      return word_of(std::isnan(a) || b < a ? b : a);
    case Opcode::kMax:
      return word_of(std::isnan(a) || b > a ? b : a);
    case Opcode::kAbs:
      return word_of(std::abs(a));
    case Opcode::kLess:
      return a < b ? 1 : 0;
    case Opcode::kLessEqual:
      return a <= b ? 1 : 0;
    case Opcode::kEqual:
      return a == b ? 1 : 0;
    case Opcode::kFma:
      return word_of(std::fma(a, b, c));
    case Opcode::kSqrt:
      return word_of(std::sqrt(a));
    case Opcode::kPow:
      return word_of(std::pow(a, b));
    case Opcode::kFloor:
      return word_of(std::floor(a));
    case Opcode::kRound:
      if (std::isnan(a)) return 0;
      return a >= 0x1p31F ? INT_MAX : a <= -0x1p31F ? INT_MIN : static_cast<Word>(std::nearbyint(a));
    default:
      throw std::logic_error("this opcode takes no floats");
  }
}

/// Unsigned arithmetic wraps, as the kernels' does.
Word apply_to_integers(Opcode code, Word a, Word b) {
  const auto first = static_cast<uint32_t>(a);
  const auto second = static_cast<uint32_t>(b);
  switch (code) {
    case Opcode::kAdd:
      return static_cast<Word>(first + second);
    case Opcode::kSubtract:
      return static_cast<Word>(first - second);
    case Opcode::kMultiply:
      return static_cast<Word>(first * second);
    case Opcode::kDivide:
      return second == 0 ? 0 : static_cast<Word>(first / second);
    case Opcode::kMin:
      return std::min(a, b);
    case Opcode::kMax:
      return std::max(a, b);
    case Opcode::kAbs:
      return static_cast<Word>(a < 0 ? 0 - first : first);
    case Opcode::kShiftRight:
      return a >> b;
    case Opcode::kAnd:
      return a & b;
    case Opcode::kOr:
      return a | b;
    case Opcode::kXor:
      return a ^ b;
    case Opcode::kLess:
      return a < b ? 1 : 0;
    case Opcode::kLessEqual:
      return a <= b ? 1 : 0;
    case Opcode::kEqual:
      return a == b ? 1 : 0;
    case Opcode::kToFloat:
      return word_of(static_cast<float>(a));
    default:
      throw std::logic_error("this opcode takes no integers");
  }
}

/// Each func's content is kept as words, in a Mat of 32-bit integers.
class FuncInterpreter {
 public:
  FuncInterpreter(const Ir& ir, std::map<int, cv::Mat> given)
      : ir_(ir), given_(std::move(given)), words_(ir.size()) {}

  cv::Mat content(int func) {
    const cv::Mat& words = words_of(func);
    cv::Mat pixels;
    if (ir_[func].depth() == CV_32F) return cv::Mat(words.size(), ir_[func].type, words.data).clone();
    words.convertTo(pixels, ir_[func].depth());
    return pixels;
  }

 private:
  static cv::Mat as_words(const cv::Mat& pixels) {
    cv::Mat words;
    if (pixels.depth() == CV_32F)
      return cv::Mat(pixels.size(), CV_32SC(pixels.channels()), pixels.data, pixels.step).clone();
    pixels.convertTo(words, CV_32S);
    return words;
  }

  const cv::Mat& words_of(int func) {
    if (words_[func].empty()) words_[func] = compute(func);
    return words_[func];
  }

  cv::Mat compute(int id) {
    const Func& func = ir_[id];
    if (given_.count(id) != 0) return as_words(given_.at(id));
    if (!func.table.empty()) return as_words(func.table);
    if (func.perspective)
      return runtime::perspective_map(*func.perspective, func.size.width, func.size.height);
    if (func.library.model) return as_words(func.library.model(content(func.inputs[0])));
    if (func.kind == Func::Kind::kPixels) return pixels_of(func);
    if (func.kind != Func::Kind::kHistogram) throw std::logic_error(func.name + " cannot be interpreted");
    cv::Mat_<int> counts = cv::Mat_<int>::zeros(1, func.bins);
    for (const int bin : cv::Mat_<int>(pixels_of(func))) {
      if (bin >= 0) ++counts(bin);
    }
    return counts;
  }

  cv::Mat pixels_of(const Func& func) {
    for (const int input : func.inputs) words_of(input);
    const std::vector<int> uses = func.graph->use_counts(func.pixel);
    std::vector<int> ids;
    for (int id = 0; id < func.graph->size(); ++id) {
      if (uses[id] > 0) ids.push_back(id);
    }
    cv::Point place;
    const Leaves leaves = [&](const Node& node, const std::vector<Word>& values) {
      if (node.code == Opcode::kVariable) return node.with[0] == kX ? place.x : place.y;
      return read(node, {values[node.in[kX]], values[node.in[kY]]});
    };
    cv::Mat words(func.size, CV_32SC(static_cast<int>(func.pixel.size())));
    Word* next = words.ptr<Word>();
    std::vector<Word> values;
    for (place.y = 0; place.y < words.rows; ++place.y) {
      for (place.x = 0; place.x < words.cols; ++place.x) {
        interpret(*func.graph, ids, leaves, values);
        for (const Expr& value : func.pixel)
          *next++ = value.is_constant() ? word_of(value) : values[value.id()];
      }
    }
    return words;
  }

  /// A read, or a window of them. Outside the image it gives some pixel, which a select then drops.
  Word read(const Node& node, cv::Point first) const {
    const cv::Mat& words = words_[node.with[0]];
    const int channel = node.with[1];
    const auto at = [&](cv::Point place) {
      return words.ptr<Word>(std::clamp(place.y, 0, words.rows - 1),
                             std::clamp(place.x, 0, words.cols - 1))[channel];
    };
    Word result = at(first);
    if (node.code == Opcode::kRead) return result;
    const auto combine = static_cast<Opcode>(node.with[2]);
    const int count = node.with[3];
    const cv::Point step(node.with[4], node.with[5]);
    for (int k = 1; k < count; ++k)
      result = apply(combine, node.type == Type::kFloat, result, at(first + k * step), 0);
    return result;
  }

  const Ir& ir_;
  std::map<int, cv::Mat> given_;
  std::vector<cv::Mat> words_;
};

}  // namespace

Word word_of(float value) {
  Word word = 0;
  std::memcpy(&word, &value, sizeof word);
  return word;
}

Word word_of(const Expr& constant) {
  return constant.is_float() ? word_of(static_cast<float>(constant.constant()))
                             : static_cast<Word>(constant.constant());
}

double number_of(Word word, Type type) {
  return type == Type::kFloat ? static_cast<double>(float_in(word)) : static_cast<double>(word);
}

Word apply(Opcode code, bool floats, Word a, Word b, Word c) {
  if (code == Opcode::kSelect) return a != 0 ? b : c;
  if (code == Opcode::kAsFloat || code == Opcode::kAsInt) return a;
  return floats ? apply_to_floats(code, float_in(a), float_in(b), float_in(c))
                : apply_to_integers(code, a, b);
}

void interpret(const Graph& graph, const std::vector<int>& ids, const Leaves& leaves,
               std::vector<Word>& values) {
  values.resize(graph.size());
  for (const int id : ids) {
    const Node& node = graph[id];
    const auto operand = [&](size_t index) { return node.in[index] < 0 ? 0 : values[node.in[index]]; };
    if (node.code >= Opcode::kAdd) {
      values[id] =
          apply(node.code, graph[node.in[0]].type == Type::kFloat, operand(0), operand(1), operand(2));
    } else if (node.code == Opcode::kConstant) {
      values[id] = node.with[0];
    } else if (node.code == Opcode::kFold) {
      const int border = node.with[0] == cv::BORDER_CONSTANT ? cv::BORDER_REPLICATE : node.with[0];
      values[id] = cv::borderInterpolate(operand(0), node.with[1], border);
    } else {
      values[id] = leaves(node, values);
    }
  }
}

cv::Mat interpret(const Ir& ir, std::map<int, cv::Mat> given, const Image& wanted) {
  return FuncInterpreter(ir, std::move(given)).content(wanted.func)(wanted.rect);
}

}  // namespace tapibench::compiler
