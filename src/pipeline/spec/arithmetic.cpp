#include "pipeline/spec/arithmetic.hpp"

#include <opencv2/core/cvdef.h>

#include <cctype>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <map>

#include "core/base/text.hpp"

namespace tapibench::spec {

namespace {

using Does = ops::Term::Does;

constexpr char kSideMark = '\x01';  // Then come the side's place, a colon, and its number.

bool is_name_letter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

/// Each step says whether its part of the text was well formed.
class FormulaParser {
 public:
  FormulaParser(std::string text, const NameReader& read_name)
      : text_(std::move(text)), read_name_(read_name) {}

  std::optional<ops::Formula> parse() {
    return sum() && next() == '\0' && at_ == text_.size() ? std::optional(terms_) : std::nullopt;
  }

 private:
  char next() {
    while (text_[at_] == ' ' || text_[at_] == '\t') ++at_;
    return text_[at_];
  }

  bool accept(char symbol) {
    if (next() != symbol) return false;
    ++at_;
    return true;
  }

  bool add(const ops::Term& term) {
    terms_.push_back(term);
    return true;
  }

  bool sum() {
    bool good = product();
    while (good && (next() == '+' || next() == '-')) {
      const Does does = text_[at_++] == '+' ? Does::kAdd : Does::kSubtract;
      good = product() && add({does});
    }
    return good;
  }

  bool product() {
    bool good = factor();
    while (good && (next() == '*' || next() == '/')) {
      const Does does = text_[at_++] == '*' ? Does::kMultiply : Does::kDivide;
      good = factor() && add({does});
    }
    return good;
  }

  bool factor() {
    if (accept('+')) return factor();
    if (accept('-')) return factor() && add({Does::kNegate});
    if (accept(kSideMark)) return side();
    if (accept('(')) return sum() && accept(')');
    return std::isalpha(static_cast<unsigned char>(next())) != 0 || next() == '_' ? named() : number();
  }

  bool number() {
    char* end = nullptr;
    const double value = std::strtod(&text_[at_], &end);
    const std::string digits(&text_[at_], end);
    at_ += digits.size();
    if (digits.find('.') != std::string::npos && std::tolower(text_[at_]) == 'f') ++at_;  // As in C's 0.5f.
    return !digits.empty() && add({Does::kNumber, value});
  }

  bool side() {
    if (!number() || !accept(':') || !number()) return false;
    const double value = terms_.back().number;
    terms_.pop_back();
    terms_.back() = {Does::kSide, value, -1, static_cast<int>(terms_.back().number)};
    return true;
  }

  bool named() {
    static const std::map<std::string, double> constants = {
        {"pi", CV_PI},      {"cv_pi", CV_PI},     {"m_pi", CV_PI},     {"np.pi", CV_PI},
        {"math.pi", CV_PI}, {"flt_max", FLT_MAX}, {"dbl_max", DBL_MAX}};
    std::string name;
    while (is_name_letter(text_[at_])) name += text_[at_++];
    if (accept('(')) return call(lower(name));
    if (constants.count(lower(name)) != 0) return add({Does::kNumber, constants.at(lower(name))});
    if (accept('[')) {  // As C++ and Python name a channel.
      for (name += '.'; std::isdigit(static_cast<unsigned char>(next())) != 0;) name += text_[at_++];
      if (!accept(']')) return false;
    }
    const auto term = read_name_ ? read_name_(name) : std::nullopt;
    return term && add(*term);
  }

  bool call(const std::string& name) {
    for (const Does does :
         {Does::kRound, Does::kFloor, Does::kCeil, Does::kSqrt, Does::kAbs, Does::kMin, Does::kMax}) {
      if (ops::sign_of(does) != name) continue;
      const ops::Term term{does};
      return sum() && (term.operands() == 1 || (accept(',') && sum())) && accept(')') && add(term);
    }
    return false;
  }

  std::string text_;
  const NameReader& read_name_;
  size_t at_ = 0;
  ops::Formula terms_;
};

}  // namespace

std::string side_text(int side, double number) {
  return kSideMark + std::to_string(side) + ":" + number_text(number);
}
bool has_side(const std::string& text) { return text.find(kSideMark) != std::string::npos; }

std::optional<ops::Formula> parse_formula(const std::string& text, const NameReader& read_name) {
  constexpr size_t kLongestFormula = 200;  // Which also bounds the recursion.
  // A formula that reads buffers grows by its brackets when it is resolved, and one of sides by its
  // parameters'.
  constexpr size_t kMostGrowth = 20;
  if (text.size() > (read_name || has_side(text) ? kMostGrowth : 1) * kLongestFormula) return std::nullopt;
  return FormulaParser(trim(text), read_name).parse();
}

std::optional<double> arithmetic(const std::string& text) {
  if (const auto plain = parse_number(text)) return plain;
  const std::string word = lower(trim(text));
  if (word == ".nan") return NAN;
  if (word == ".inf" || word == "+.inf" || word == "-.inf") return word[0] == '-' ? -INFINITY : INFINITY;
  const auto formula = parse_formula(text, nullptr);
  const double value = formula ? ops::evaluate(*formula, nullptr) : NAN;
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace tapibench::spec
