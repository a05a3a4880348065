#include "arithmetic.hpp"

#include <opencv2/core/cvdef.h>

#include <cctype>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <map>

#include "tapibench/base/text.hpp"

namespace tapibench::spec {

namespace {

/// A syntax error makes the value NaN, which every operator passes on.
class Formula {
 public:
  explicit Formula(std::string text) : text_(std::move(text)) {}

  double value() {
    const double result = sum();
    return next() == '\0' && at_ == text_.size() ? result : NAN;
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

  double sum() {
    double result = product();
    while (next() == '+' || next() == '-')
      result = text_[at_++] == '+' ? result + product() : result - product();
    return result;
  }

  double product() {
    double result = factor();
    while (next() == '*' || next() == '/')
      result = text_[at_++] == '*' ? result * factor() : result / factor();
    return std::isfinite(result) ? result : NAN;
  }

  double factor() {
    if (accept('+')) return factor();
    if (accept('-')) return -factor();
    if (!accept('(')) return std::isalpha(static_cast<unsigned char>(next())) != 0 ? constant() : number();
    const double result = sum();
    return accept(')') ? result : NAN;
  }

  double number() {
    char* end = nullptr;
    const double result = std::strtod(&text_[at_], &end);
    const std::string digits(&text_[at_], end);
    at_ += digits.size();
    if (digits.find('.') != std::string::npos && text_[at_] == 'f') ++at_;  // As in C's 0.5f.
    return digits.empty() ? NAN : result;
  }

  double constant() {
    static const std::map<std::string, double> constants = {
        {"pi", CV_PI},      {"cv_pi", CV_PI},     {"m_pi", CV_PI},     {"np.pi", CV_PI},
        {"math.pi", CV_PI}, {"flt_max", FLT_MAX}, {"dbl_max", DBL_MAX}};
    const size_t start = at_;
    at_ = std::min(text_.find_first_not_of("abcdefghijklmnopqrstuvwxyz_.", at_), text_.size());
    const auto found = constants.find(text_.substr(start, at_ - start));
    return found != constants.end() ? found->second : NAN;
  }

  std::string text_;
  size_t at_ = 0;
};

}  // namespace

std::optional<double> arithmetic(const std::string& text) {
  constexpr size_t kLongestFormula = 200;  // Which also bounds the recursion.
  if (const auto plain = parse_number(text)) return plain;
  if (text.size() > kLongestFormula) return std::nullopt;
  const std::string word = lower(trim(text));
  if (word == ".nan") return NAN;
  if (word == ".inf" || word == "+.inf" || word == "-.inf") return word[0] == '-' ? -INFINITY : INFINITY;
  const double value = Formula(word).value();
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace tapibench::spec
