// Seeded random expressions, each computed twice: operation by operation as it was written, and by
// interpreting the graph that the simplifier made of it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cfloat>
#include <climits>
#include <cmath>
#include <deque>
#include <opencv2/core.hpp>
#include <random>

#include "compiler/graph/interpreter.hpp"
#include "compiler/graph/walk.hpp"

namespace tapibench::compiler {
namespace {

/// The places at which each expression is computed.
constexpr int kPlaces = 24;

/// An expression, and what it came to at each place without the simplifier.
struct Term {
  Expr simplified;
  std::array<Word, kPlaces> written{};
  std::string text;
};

class RandomExpressions {
 public:
  explicit RandomExpressions(unsigned seed) : random_(seed) {
    const std::vector<Range> ranges = {{0, 1},       {0, 255},           {0, 1919},    {-40, 40},
                                       {1, 9},       {-32768, 32767},    {0, 65535},   {-9, -1},
                                       {0, INT_MAX}, {INT_MIN, INT_MAX}, {100, 100000}};
    for (int number = 0; number < kVariables; ++number) add_variable(number, pick(ranges));
  }

  /// Makes one more from those before it. Returns nothing if the opcode that it drew cannot take them.
  const Term* grow() {
    const auto code = static_cast<Opcode>(between(int(Opcode::kAdd), int(Opcode::kAsInt)));
    if (code == Opcode::kPow) return nullptr;  // No two libraries round it alike.
    const Type type = operand_type(code);
    Term a = any(code == Opcode::kSelect ? Type::kBool : type);
    const Term b = code == Opcode::kShiftRight ? constant(between(0, 31)) : any(type);
    const Term c = any(type);
    if ((code == Opcode::kDivide || code == Opcode::kRemainder) && type == Type::kInt &&
        (a.simplified.range().low < 0 || b.simplified.range().low < 1))
      return nullptr;
    if ((code == Opcode::kToFloat && type == Type::kFloat) ||
        (code == Opcode::kToDouble && type == Type::kDouble))
      return nullptr;
    const int count = operand_count(code);
    Term made{make(code, a.simplified, count > 1 ? b.simplified : Expr(), count > 2 ? c.simplified : Expr())};
    for (int i = 0; i < kPlaces; ++i)
      made.written[i] = interpret(code, a.simplified.type(), a.written[i], b.written[i], c.written[i]);
    made.text = fmt::format("opcode {} of {:.200}; {:.200}; {:.200}", int(code), a.text, b.text, c.text);
    // A device may give any NaN, and either zero as the least of two, so nothing is built on their bits.
    if (code == Opcode::kAsInt && !std::all_of(a.written.begin(), a.written.end(), has_sure_bits))
      return nullptr;
    // A NaN that is made of bits may be a signalling one, which OpenCL leaves undefined.
    for (int i = 0; code == Opcode::kAsFloat && i < kPlaces; ++i) {
      if (std::isnan(number_of(made.written[i], Type::kFloat))) return nullptr;
    }
    for (int i = 0; code == Opcode::kDivide && type != Type::kInt && i < kPlaces; ++i) {
      if (number_of(b.written[i], type) == 0) return nullptr;
    }
    return &terms_.emplace_back(std::move(made));
  }

  /// All that the terms are made of.
  std::vector<Expr> nodes() const {
    std::vector<Expr> roots;
    for (const Term& term : terms_) roots.push_back(term.simplified);
    return nodes_under(roots);
  }
  /// Their values at one place, by their ids.
  std::vector<Word> interpreted(int place) const {
    std::vector<Word> values;
    const Leaves leaves = [&](const Node& node, const std::vector<Word>&) {
      return variables_[node.code == Opcode::kNumber ? node.as<Number>().element : node.as<Variable>().id]
                       [place];
    };
    interpret(nodes(), leaves, values);
    return values;
  }
  const std::deque<Term>& terms() const { return terms_; }

 private:
  static constexpr int kVariables = 4;

  static bool has_sure_bits(Word word) { return std::abs(number_of(word, Type::kFloat)) > 0; }

  int between(double low, double high) {
    return static_cast<int>(static_cast<int64_t>(low) + random_() % (static_cast<int64_t>(high - low) + 1));
  }
  template <class Value>
  Value pick(const std::vector<Value>& values) {
    return values[random_() % values.size()];
  }

  /// Half the places are at the ends of its range.
  void add_variable(int number, Range range) {
    // The last two are uniform, as sizes and arguments are.
    Term& term = terms_.emplace_back(
        Term{number < 2 ? pool_.variable(number, range)
                        : pool_.number({0, number}, Type::kInt, range, Varies::kWithCall, range.low)});
    for (Word& value : term.written)
      value = pick<int>(
          {int(range.low), int(range.high), between(range.low, range.high), between(range.low, range.high)});
    term.text = fmt::format("v{} in [{}, {}]", number, range.low, range.high);
    variables_.push_back(term.written);
  }

  Type operand_type(Opcode code) {
    if (code >= Opcode::kAnd && code <= Opcode::kXor)
      return pick<Type>({Type::kInt, Type::kInt, Type::kBool});
    if (code == Opcode::kShiftRight || code == Opcode::kRemainder || code == Opcode::kAsFloat)
      return Type::kInt;
    if (code == Opcode::kFma || code == Opcode::kAsInt) return Type::kFloat;
    if (code >= Opcode::kSqrt && code <= Opcode::kRound) return pick<Type>({Type::kFloat, Type::kDouble});
    return pick<Type>({Type::kInt, Type::kInt, Type::kInt, Type::kFloat, Type::kDouble});
  }

  static Term constant(const Expr& value) {
    Term term{value, {}, fmt::format("{}", value.constant())};
    term.written.fill(word_of(value));
    return term;
  }

  /// Mostly a recent term, so that chains grow long enough for the rules that look two steps back.
  Term any(Type type) {
    for (size_t back = 0; back < terms_.size() && random_() % 10 != 0; ++back) {
      const Term& term = terms_[terms_.size() - 1 - back];
      if (term.simplified.type() == type && random_() % 2 == 0) return term;
    }
    if (type == Type::kBool) return constant(truth(random_() % 2 == 0));
    if (type == Type::kDouble)
      return constant(float64(pick<double>({0, 1, -1, 2, 0.5, 0.1, 640, -3, 1e9, 1e300, HUGE_VAL, NAN})));
    if (type == Type::kFloat)
      return constant(pick<float>(
          {0.F, -0.F, 1.F, -1.F, 0.5F, 0.1F, 255.F, -3.75F, 1e20F, 1e-30F, 0x1p31F, FLT_MAX, INFINITY, NAN}));
    return constant(pick<int>(
        {0, 1, -1, 2, 3, 4, 7, 8, 15, 16, 32, -16, 255, 256, 1000, 65535, 65536, 1 << 30, INT_MAX, INT_MIN}));
  }

  std::mt19937 random_;
  ExprPool pool_;
  std::deque<Term> terms_;
  std::vector<std::array<Word, kPlaces>> variables_;
};

/// As the checks compare: NaN equals NaN, and 0 equals -0.
bool is_same_number(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

bool holds(Range range, double value) {
  return std::isnan(value) ? range.low == -HUGE_VAL && range.high == HUGE_VAL
                           : range.low <= value && value <= range.high;
}

TEST(Simplifier, KeepsEveryValueAndBoundsItRightly) {
  constexpr unsigned kSeeds = 5000;
  constexpr int kSteps = 40;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    RandomExpressions expressions(seed);
    for (int step = 0; step < kSteps; ++step) expressions.grow();
    std::vector<std::vector<Word>> values;
    for (int place = 0; place < kPlaces; ++place) values.push_back(expressions.interpreted(place));
    for (const Term& term : expressions.terms()) {
      const Expr& made = term.simplified;
      for (int place = 0; place < kPlaces; ++place) {
        const double wanted = number_of(term.written[place], made.type());
        const double got =
            made.is_constant() ? made.constant() : number_of(values[place][made.id()], made.type());
        if (!is_same_number(got, wanted) || !holds(made.range(), wanted))
          FAIL() << fmt::format("seed {}: {} in [{}, {}] for {}: {}", seed, got, made.range().low,
                                made.range().high, wanted, term.text);
      }
    }
  }
}

/// A kernel does signed arithmetic unless a node says that it wraps, and signed overflow is undefined.
TEST(Simplifier, MarksEveryIntegerThatOverflows) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    RandomExpressions expressions(seed);
    for (int step = 0; step < 40; ++step) expressions.grow();
    const std::vector<Expr> nodes = expressions.nodes();
    for (int place = 0; place < kPlaces; ++place) {
      const std::vector<Word> values = expressions.interpreted(place);
      for (const Expr& value : nodes) {
        const int id = value.id();
        const Node& node = value.node();
        if (node.type != Type::kInt || node.wraps || node.code < Opcode::kAdd ||
            node.code > Opcode::kMultiply)
          continue;
        const int64_t a = values[node.in[0]];
        const int64_t b = values[node.in[1]];
        ASSERT_EQ(values[id], node.code == Opcode::kAdd        ? a + b
                              : node.code == Opcode::kSubtract ? a - b
                                                               : a * b)
            << "seed " << seed;
      }
    }
  }
}

/// The value of `body` for each value of one variable.
template <class Body>
std::vector<int> tabulated(int low, int high, Body body) {
  ExprPool pool;
  const Expr index = pool.variable(0, {1.0 * low, 1.0 * high});
  const Expr made = body(index);
  std::vector<int> results;
  std::vector<Word> values;
  for (int value = low; value <= high; ++value) {
    // A number has its typical value.
    const Leaves leaves = [&](const Node& node, const std::vector<Word>&) {
      return node.code == Opcode::kNumber ? static_cast<Word>(node.typical) : value;
    };
    interpret(nodes_under({made}), leaves, values);
    results.push_back(static_cast<int>(made.is_constant() ? word_of(made) : values[made.id()]));
  }
  return results;
}

TEST(Simplifier, FoldsAnIndexAsOpenCvDoes) {
  for (const int border :
       {cv::BORDER_REPLICATE, cv::BORDER_REFLECT, cv::BORDER_REFLECT_101, cv::BORDER_WRAP}) {
    for (const int size : {1, 2, 3, 16, 100}) {
      for (const int reach : {1, 5, 50, 100, 150}) {
        std::vector<int> wanted;
        for (int index = -reach; index < size + reach; ++index)
          wanted.push_back(cv::borderInterpolate(index, size, border));
        EXPECT_EQ(
            tabulated(-reach, size + reach - 1, [&](const Expr& index) { return fold(index, size, border); }),
            wanted);
        const auto at_any_size = [&](const Expr& index) {
          return fold(index, index.pool()->number({}, Type::kInt, {1, 9999}, Varies::kWithSize, size), border,
                      reach);
        };
        EXPECT_EQ(tabulated(-reach, size + reach - 1, at_any_size), wanted);
      }
    }
  }
}

TEST(Simplifier, MakesOneNodeOfSizesThatAreEqual) {
  ExprPool pool;
  const auto side = [&](int element) {
    return pool.number({0, element}, Type::kInt, {1, 9999}, Varies::kWithSize, 64);
  };
  const Expr width = side(0);
  const Expr margin = side(1);
  EXPECT_TRUE(is_same(margin + 3 + width - (margin + 1) - 2, width));
  EXPECT_TRUE(is_same(whole(to_double(width) * float64(2)), width + width));
  EXPECT_TRUE((width + margin > width).is(1));
  EXPECT_EQ(pieces(width + 6, 16).typical(), 5);
}

TEST(Simplifier, KeepsAnIndexLinearThroughShiftsAndMasks) {
  for (const int scale : {-8, 1, 6, 16}) {
    for (const int offset : {-19, 0, 5}) {
      for (const int bits : {1, 3, 4}) {
        std::vector<int> wanted;
        for (int x = 0; x < 20; ++x)
          wanted.push_back(((x * scale + offset) >> bits) * 3 + ((x * scale + offset) & ((1 << bits) - 1)));
        EXPECT_EQ(tabulated(0, 19,
                            [&](const Expr& x) {
                              return ((x * scale + offset) >> bits) * 3 +
                                     ((x * scale + offset) & ((1 << bits) - 1));
                            }),
                  wanted);
      }
    }
  }
}

}  // namespace
}  // namespace tapibench::compiler
