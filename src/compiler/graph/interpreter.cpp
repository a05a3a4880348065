#include "compiler/graph/interpreter.hpp"

#include <algorithm>
#include <opencv2/core.hpp>
#include <stdexcept>

#include "compiler/graph/walk.hpp"

namespace tapibench::compiler {

namespace {

using runtime::same_bits;

Word word_of_real(float value) { return same_bits<int32_t>(value); }
Word word_of_real(double value) { return same_bits<int64_t>(value); }
float float_in(Word word) { return same_bits<float>(static_cast<int32_t>(word)); }

template <class Real>
Word apply_to_reals(Opcode code, Real a, Real b, Real c) {
  switch (code) {
    case Opcode::kAdd:
      return word_of_real(a + b);
    case Opcode::kSubtract:
      return word_of_real(a - b);
    case Opcode::kMultiply:
      return word_of_real(a * b);
    case Opcode::kDivide:
      return word_of_real(a / b);
    case Opcode::kMin:
      return word_of_real(std::fmin(a, b));
    case Opcode::kMax:
      return word_of_real(std::fmax(a, b));
    case Opcode::kAbs:
      return word_of_real(std::abs(a));
    case Opcode::kLess:
      return a < b ? 1 : 0;
    case Opcode::kLessEqual:
      return a <= b ? 1 : 0;
    case Opcode::kEqual:
      return a == b ? 1 : 0;
    case Opcode::kFma:
      return word_of_real(std::fma(a, b, c));
    case Opcode::kSqrt:
      return word_of_real(std::sqrt(a));
    case Opcode::kPow:
      return word_of_real(std::pow(a, b));
    case Opcode::kFloor:
      return word_of_real(std::floor(a));
    case Opcode::kNearest:
      return word_of_real(std::rint(a));
    case Opcode::kToFloat:
      return word_of_real(static_cast<float>(a));
    case Opcode::kToDouble:
      return word_of_real(static_cast<double>(a));
    case Opcode::kRound:
      if (std::isnan(a)) return 0;
      return static_cast<Word>(std::clamp<double>(std::rint(a), INT_MIN, INT_MAX));
    default:
      throw std::logic_error("this opcode takes no floats");
  }
}

/// Unsigned arithmetic wraps, as the kernels' does.
Word apply_to_integers(Opcode code, int32_t a, int32_t b) {
  const auto first = static_cast<uint32_t>(a);
  const auto second = static_cast<uint32_t>(b);
  switch (code) {
    case Opcode::kAdd:
      return static_cast<int32_t>(first + second);
    case Opcode::kSubtract:
      return static_cast<int32_t>(first - second);
    case Opcode::kMultiply:
      return static_cast<int32_t>(first * second);
    case Opcode::kDivide:
      return second == 0 ? 0 : static_cast<int32_t>(first / second);
    case Opcode::kRemainder:
      return second == 0 ? 0 : static_cast<int32_t>(first % second);
    case Opcode::kMin:
      return std::min(a, b);
    case Opcode::kMax:
      return std::max(a, b);
    case Opcode::kAbs:
      return static_cast<int32_t>(a < 0 ? 0 - first : first);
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
      return word_of_real(static_cast<float>(a));
    case Opcode::kToDouble:
      return word_of_real(static_cast<double>(a));
    default:
      throw std::logic_error("this opcode takes no integers");
  }
}

/// Each func's content is kept as its elements' bits, in a Mat of 32-bit integers.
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

  /// Each pixel of `words` has the channels of each plane in turn.
  static cv::Mat stacked(const cv::Mat& words, int planes) {
    const cv::Mat by_place = words.reshape(words.channels() / planes, static_cast<int>(words.total()));
    return cv::Mat(by_place.t()).reshape(0, planes * words.rows);
  }

  const cv::Mat& words_of(int func) {
    if (words_[func].empty()) words_[func] = compute(func);
    return words_[func];
  }

  cv::Mat compute(int id) {
    const Func& func = ir_[id];
    if (given_.count(id) != 0) return as_words(given_.at(id));
    if (!func.table.empty()) return as_words(func.table);
    if (func.library.model) return as_words(func.library.model(content(func.inputs[0])));
    if (func.planes > 1) return stacked(pixels_of(func), func.planes);
    if (func.kind == Func::Kind::kPixels || func.kind == Func::Kind::kTable) return pixels_of(func);
    if (func.kind != Func::Kind::kHistogram) throw std::logic_error(func.name + " cannot be interpreted");
    cv::Mat_<int> counts = cv::Mat_<int>::zeros(1, func.bins);
    for (const int bin : cv::Mat_<int>(pixels_of(func))) {
      if (bin >= 0) ++counts(bin);
    }
    return counts;
  }

  cv::Mat pixels_of(const Func& func) {
    for (const int input : func.inputs) words_of(input);
    const std::vector<Expr> nodes = nodes_under(func.pixel);
    cv::Point place;
    const Leaves leaves = [&](const Node& node, const std::vector<Word>& values) -> Word {
      if (node.code == Opcode::kVariable) return node.as<Variable>().id == kX ? place.x : place.y;
      return read(node, {static_cast<int>(values[node.in[kX]]), static_cast<int>(values[node.in[kY]])});
    };
    cv::Mat words(func.domain().typical(), CV_32SC(static_cast<int>(func.pixel.size())));
    int32_t* next = words.ptr<int32_t>();
    std::vector<Word> values;
    for (place.y = 0; place.y < words.rows; ++place.y) {
      for (place.x = 0; place.x < words.cols; ++place.x) {
        interpret(nodes, leaves, values);
        for (const Expr& value : func.pixel)
          *next++ = static_cast<int32_t>(value.is_constant() ? word_of(value) : values[value.id()]);
      }
    }
    return words;
  }

  /// A read, or a window of them. Outside the image it gives some pixel, which a select then drops.
  Word read(const Node& node, cv::Point first) const {
    const Read& window = node.as<Read>();
    const cv::Mat& words = words_[window.func];
    const auto at = [&](cv::Point place) {
      return words.ptr<int32_t>(std::clamp(place.y, 0, words.rows - 1),
                                std::clamp(place.x, 0, words.cols - 1))[window.channel];
    };
    const cv::Point step = window.axis == kX ? cv::Point(window.stride, 0) : cv::Point(0, window.stride);
    Word result = at(first);
    for (int k = 1; k < window.count; ++k)
      result = interpret(window.combine, node.type, result, at(first + k * step), 0);
    return result;
  }

  const Ir& ir_;
  std::map<int, cv::Mat> given_;
  std::vector<cv::Mat> words_;
};

}  // namespace

Word word_of(const Expr& constant) {
  if (constant.is_float()) return word_of_real(static_cast<float>(constant.constant()));
  if (constant.type() == Type::kDouble) return word_of_real(constant.constant());
  return static_cast<Word>(constant.constant());
}

double number_of(Word word, Type type) {
  if (type == Type::kFloat) return float_in(word);
  return type == Type::kDouble ? same_bits<double>(word) : static_cast<double>(word);
}

Word interpret(Opcode code, Type type, Word a, Word b, Word c) {
  if (code == Opcode::kSelect) return a != 0 ? b : c;
  if (code == Opcode::kAsFloat || code == Opcode::kAsInt) return a;
  if (type == Type::kFloat) return apply_to_reals(code, float_in(a), float_in(b), float_in(c));
  if (type == Type::kDouble)
    return apply_to_reals(code, same_bits<double>(a), same_bits<double>(b), same_bits<double>(c));
  return apply_to_integers(code, static_cast<int32_t>(a), static_cast<int32_t>(b));
}

void interpret(const std::vector<Expr>& nodes, const Leaves& leaves, std::vector<Word>& values) {
  for (const Expr& value : nodes) {
    ExprPool& pool = *value.pool();
    const Node& node = pool[value.id()];
    values.resize(pool.size());
    std::array<Word, 3> operands{};
    for (size_t i = 0; i < operands.size() && node.in[i] >= 0; ++i) {
      const int id = node.in[i];
      if (pool[id].code == Opcode::kConstant) values[id] = word_of({pool, id});
      operands[i] = values[id];
    }
    Word& result = values[value.id()];
    if (is_arithmetic(node.code)) {
      result = interpret(node.code, pool[node.in[0]].type, operands[0], operands[1], operands[2]);
    } else if (node.code == Opcode::kFold) {
      const int border = node.as<Fold>().border;
      result = cv::borderInterpolate(static_cast<int>(operands[0]), static_cast<int>(operands[1]),
                                     border == cv::BORDER_CONSTANT ? cv::BORDER_REPLICATE : border);
    } else {
      result = leaves(node, values);
    }
  }
}

cv::Mat interpret(const Ir& ir, std::map<int, cv::Mat> given, const Image& wanted) {
  const cv::Point corner(static_cast<int>(wanted.box.x.constant()),
                         static_cast<int>(wanted.box.y.constant()));
  return FuncInterpreter(ir, std::move(given)).content(wanted.func)({corner, wanted.size().typical()});
}

}  // namespace tapibench::compiler
