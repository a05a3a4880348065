#include "watch/record/source_line.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>

#include "core/base/files.hpp"
#include "watch/record/literals.hpp"

namespace tapibench::watch {

namespace {

bool is_of_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// The last part of `a`, `self.a` or `this->a`; nothing for any other expression.
std::string variable_in(const std::string& expression) {
  const std::string text = trim(expression);
  const bool is_path = std::all_of(text.begin(), text.end(),
                                   [](char c) { return is_of_name(c) || c == '.' || c == '-' || c == '>'; });
  std::string name(std::find_if_not(text.rbegin(), text.rend(), is_of_name).base(), text.end());
  while (!name.empty() && name.back() == '_') name.pop_back();
  return is_path && !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 ? name : "";
}

std::string last_word(const std::string& text) {
  const std::string trimmed = trim(text);
  return variable_in(trimmed.substr(trimmed.find_last_of(" &*(,") + 1));
}

}  // namespace

SourceLine::SourceLine(const Site& site) : site_(site) {
  if (!site.file || !site.line || site.file->rfind("/dev/", 0) == 0) return;
  std::ifstream file(*site.file);
  for (int line = 0; line < *site.line; ++line) {
    if (!std::getline(file, text_)) text_.clear();
  }
  text_ = without_remark(text_);
  constexpr int kMostFurtherLines = 6;
  const auto is_open = [&] {
    return std::count(text_.begin(), text_.end(), '(') > std::count(text_.begin(), text_.end(), ')');
  };
  std::string next;
  for (int line = 0; line < kMostFurtherLines && is_open() && std::getline(file, next); ++line)
    text_ += " " + without_remark(next);
}

std::string SourceLine::without_remark(const std::string& line) const {
  return trim(line.substr(0, site_.is_script ? line.find('#') : std::min(line.find("//"), line.find("/*"))));
}

std::string SourceLine::comment() const {
  constexpr size_t kLongest = 100;
  // Quoted text, like a remark, may hold an address with a password, so the line ends where it starts.
  const size_t quote = text_.find_first_of("\"'");
  const size_t end = std::min(quote, kLongest);
  const std::string code = trim(text_.substr(0, end)) + (end == quote ? "..." : "");
  return plain_comment(site_.place() + (code.empty() ? "" : "  " + code));
}

bool SourceLine::unpacks() const { return text_.find(',') < text_.find('='); }

std::string SourceLine::variable(size_t argument, bool is_result) const {
  const size_t call = text_.find(site_.function.substr(site_.function.rfind(':') + 1) + "(");
  const size_t sign = text_.find_first_of("=(");
  const size_t assignment = sign != std::string::npos && text_[sign] == '=' ? sign : std::string::npos;
  const bool is_outermost = text_.find('(') >= call || call == std::string::npos;
  const bool is_assigned = site_.is_script || argument == Value::kReturned || call == std::string::npos ||
                           site_.function.find("::clone") != std::string::npos;
  // In `a, b = f(x), f(y)`, the line does not show which call this is.
  if (is_result && is_assigned && assignment != std::string::npos &&
      split(text_.substr(assignment), ',').size() > 1)
    return {};
  if (is_result && is_assigned)
    return assignment != std::string::npos && is_outermost ? last_word(text_.substr(0, assignment)) : "";
  if (call == std::string::npos || argument >= site_.parameters.size()) return {};
  const bool is_member = !site_.parameters.empty() && site_.parameters[0] == "this";
  if (is_member && argument == 0)
    return call > 0 && text_[call - 1] == '.' ? last_word(text_.substr(0, call - 1)) : "";
  const size_t open = text_.find('(', call) + 1;
  size_t close = open;
  for (int depth = 0; close < text_.size() && (depth += text_[close] == '('   ? 1
                                                        : text_[close] == ')' ? -1
                                                                              : 0) >= 0;)
    ++close;
  const Names arguments = split(text_.substr(open, close - open), ',');
  // Python's bindings take a dst after the required arguments, if at all.
  const bool skips_dst = site_.is_script && index_of(site_.parameters, "dst") < argument;
  const size_t place = argument - (is_member ? 1 : 0) - (skips_dst ? 1 : 0);
  return place < arguments.size() ? variable_in(arguments[place]) : "";
}

}  // namespace tapibench::watch
