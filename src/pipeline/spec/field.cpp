#include "pipeline/spec/field.hpp"

#include <fmt/format.h>
#include <opencv2/core/cvdef.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "pipeline/spec/limits.hpp"

namespace tapibench::spec {
namespace {

bool is_int(double value) {
  return value == std::floor(value) && std::abs(value) <= std::numeric_limits<int>::max();
}

/// Whether `word` is the constant `name`, with or without its prefix.
bool names_constant(const std::string& word, const std::string& name) {
  return same_name(word, name) || same_name(word, name.substr(name.find('_') + 1));
}

std::optional<int> parse_type(std::string text) {
  text = without_namespace(text);
  strip_prefix(text, "CV_");
  for (const int depth : ops::depths()) {
    std::string rest = text;
    if (!strip_prefix(rest, ops::depth_name(depth))) continue;
    if (rest.empty()) return CV_MAKETYPE(depth, 1);
    for (int channels = 1; channels <= 4; ++channels) {
      if (same_name(rest, fmt::format("C{}", channels)) || same_name(rest, fmt::format("C({})", channels))) {
        return CV_MAKETYPE(depth, channels);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void Field::mismatch(const std::string& expected) const {
  constexpr size_t kLongestQuote = 60;
  std::string got = node_.is_scalar() ? "'" + node_.text + "'"
                    : node_.is_null() ? "nothing"
                                      : to_flow_yaml(node_);
  if (got.size() > kLongestQuote) got = got.substr(0, kLongestQuote) + "...";
  const Names halves = split(node_.text, ',');
  if (halves.size() == 2 && parse_number(halves[0] + "." + halves[1])) {
    got +=
        fmt::format("; for a decimal comma write {0}.{1}, and for a list [{0}, {1}]", halves[0], halves[1]);
  }
  fail(fmt::format("must be {}, got {}", expected, got));
}

std::string Field::text() const {
  if (!node_.is_scalar() || trim(node_.text).empty()) mismatch("text");
  return trim(node_.text);
}

std::string Field::name() const {
  constexpr size_t kLongestName = 200;
  if (!node_.is_scalar() || trim(node_.text).empty()) mismatch("a name");
  if (node_.text.size() > kLongestName || node_.text.find('$') != std::string::npos) {
    mismatch(fmt::format("a name of at most {} characters, without $", kLongestName));
  }
  return text();
}

bool Field::boolean() const {
  const std::string word = lower(trim(node_.text));
  if (contains({"true", "yes", "on", "1"}, word)) return true;
  if (!contains({"false", "no", "off", "0"}, word)) mismatch("true or false");
  return false;
}

double Field::real() const {
  const auto number = arithmetic(node_.text);
  if (!number) mismatch("a number");
  return *number;
}

double Field::real(double low, double high) const {
  const double number = real();
  if (!(number >= low && number <= high)) {
    mismatch(std::isinf(high) ? "at least " + number_text(low)
                              : fmt::format("from {} to {}", number_text(low), number_text(high)));
  }
  return number;
}

int Field::integer() const {
  const auto number = arithmetic(node_.text);
  if (!number || !is_int(*number)) mismatch("a whole number that fits in 32 bits");
  return static_cast<int>(*number);
}

int Field::integer(int low, int high) const {
  real(low, high);
  return integer();
}

Numbers Field::numbers() const {
  if (auto arguments = call_arguments(node_.text)) return *arguments;
  if (node_.is_list() && node_.items.empty()) mismatch("a list of numbers");
  Numbers numbers;
  for (const Node& item : node_.each()) numbers.push_back(with(item).real());
  return numbers;
}

Numbers Field::pair(bool one_number_will_do) const {
  auto both = node_.is_list() ? numbers() : width_by_height(node_.text);
  if (!both) both = call_arguments(node_.text);
  if (const auto side = arithmetic(node_.text); (!both || both->size() == 1) && side && one_number_will_do)
    both = Numbers{*side, *side};
  if (!both || both->size() != 2 || !std::all_of(both->begin(), both->end(), is_int)) {
    mismatch(one_number_will_do ? "a size in whole numbers: WxH, [W, H] or one number" : "a point, [X, Y]");
  }
  return *both;
}

ops::Value Field::matrix() const {
  if (is_stored_matrix(node_)) return stored_matrix();
  if (!node_.is_list() || node_.items.empty()) mismatch("rows of numbers, such as [[1, 0], [0, 1]]");
  if (!node_.items.front().is_list()) return {numbers(), 1};
  ops::Value value;
  for (const Node& row : node_.items) {
    const size_t width = node_.items.front().items.size();
    if (row.items.size() != width)
      with(row).mismatch(fmt::format("a row of {} numbers, like the first", width));
    const Numbers numbers = with(row).numbers();
    value.numbers.insert(value.numbers.end(), numbers.begin(), numbers.end());
    ++value.rows;
  }
  return value;
}

ops::Value Field::stored_matrix() const {
  require_map({"type_id", "rows", "cols", "dt", "data"});
  const auto part = [&](const char* key) {
    if (node_.find(key) == nullptr) fail(std::string("is an opencv-matrix without ") + key);
    return Field(*node_.find(key), label_ + ": " + key);
  };
  ops::Value value{part("data").numbers(), part("rows").integer(1, limits::kValues)};
  const double count =
      1.0 * value.rows * part("cols").integer(1, limits::kValues) * CV_MAT_CN(part("dt").stored_type());
  if (static_cast<double>(value.numbers.size()) != count)
    part("data").fail(
        fmt::format("has {} numbers, but rows, cols and dt make {}", value.numbers.size(), count));
  return value;
}

int Field::stored_type() const {
  const std::string code = text();
  const size_t depth = std::string_view("ucwsifdh").find(code.back());
  const int channels = code.size() == 2 ? code[0] - '0' : 1;
  if (depth == std::string_view::npos || code.size() > 2 || channels < 1 || channels > 4)
    mismatch("one of OpenCV's codes, such as d, f or 3u");
  return CV_MAKETYPE(ops::depths()[depth], channels);
}

size_t Field::choice(const Names& choices) const {
  if (!node_.is_scalar()) mismatch("one of " + join(choices, ", "));
  for (size_t i = 0; i < choices.size(); ++i) {
    if (same_name(choices[i], trim(node_.text))) return i;
  }
  fail(fmt::format("cannot be '{}'{}", node_.text, suggest(node_.text, choices)));
}

int Field::enumeration(const ops::EnumSet& set) const {
  const auto is_named = [&](const ops::EnumSet::Entry& entry) {
    return names_constant(node_.text, entry.name);
  };
  const auto number = parse_number(node_.text);
  if (number && std::none_of(set.choices.begin(), set.choices.end(), is_named)) {  // ROTATE_180 is not 180.
    if (!is_int(*number) || enum_text(set, static_cast<int>(*number)).empty())
      mismatch("an OpenCV constant, such as " + set.choices.front().name + ", or its value");
    return static_cast<int>(*number);
  }
  if (!node_.is_scalar()) mismatch("an OpenCV constant, such as " + set.choices.front().name);
  std::string text = node_.text;
  std::replace(text.begin(), text.end(), '+', '|');  // Python programs add flags.
  int value = 0;
  std::string chosen;
  for (const std::string& part : split(text, '|')) {
    std::string word = without_namespace(part);
    for (const char* separator : {"::", "_", "."}) {
      if (!set.scope.empty()) strip_prefix(word, set.scope + separator);
    }
    if (strip_prefix(word, "CV_") && !strip_prefix(word, "MOP_"))
      strip_prefix(word, "SHAPE_");  // The C API's names.
    const auto named = [&](const ops::EnumSet::Entry& entry) { return names_constant(word, entry.name); };
    const auto choice = std::find_if(set.choices.begin(), set.choices.end(), named);
    const auto flag = std::find_if(set.flags.begin(), set.flags.end(), named);
    if (choice != set.choices.end()) {
      if (!chosen.empty()) fail(fmt::format("cannot be both {} and {}", chosen, choice->name));
      chosen = choice->name;
      value |= choice->value;
    } else if (flag != set.flags.end()) {
      value |= flag->value;
    } else {
      const std::string& sample = (set.flags.empty() ? set.choices : set.flags).back().name;
      const std::string prefix = sample.substr(0, sample.find('_') + 1);
      const bool prefixed = same_name(word.substr(0, prefix.size()), prefix);
      Names known;
      for (const auto* entries : {&set.choices, &set.flags}) {
        for (const auto& entry : *entries)
          known.push_back(entry.name.substr(prefixed ? 0 : entry.name.find('_') + 1));
      }
      fail(fmt::format("cannot be '{}'{}", part, suggest(word, known)));
    }
  }
  if (enum_text(set, value).empty()) mismatch("combined with a constant such as " + set.choices.front().name);
  return value;
}

int Field::depth() const {
  if (const auto type = parse_type(trim(node_.text))) return CV_MAT_DEPTH(*type);
  const auto code = parse_number(node_.text);
  if (!code || !is_int(*code) || *code < -1 || *code > CV_16F)
    mismatch("a depth such as 8U, 16S or 32F, or -1");
  return static_cast<int>(*code);
}

PixelFormat Field::format() const {
  const std::string word = trim(node_.text);
  if (same_name(word, "NV12")) return {CV_8UC1, PixelFormat::Camera::kNv12};
  if (same_name(word, "YUYV") || same_name(word, "YUY2")) return {CV_8UC2, PixelFormat::Camera::kYuyv};
  const auto type = parse_type(word);
  if (!type) mismatch("a type such as 8UC3 or 32FC1, with 1 to 4 channels, or NV12 or YUYV");
  return {*type};
}

uint64_t Field::bytes() const {
  const std::string text = lower(node_.text);
  const size_t unit_at = std::min(text.find_first_of("kmgb"), text.size());
  const std::map<std::string, double> units = {{"", 1},          {"b", 1},        {"kb", 1e3},
                                               {"mb", 1e6},      {"gb", 1e9},     {"kib", 1 << 10},
                                               {"mib", 1 << 20}, {"gib", 1 << 30}};
  const auto unit = units.find(trim(text.substr(unit_at)));
  const auto count = arithmetic(text.substr(0, unit_at));
  if (unit == units.end() || !count || !(*count >= 0) || *count * unit->second > 1e13)
    mismatch("a size such as 512MiB");
  return static_cast<uint64_t>(*count * unit->second);
}

void Field::require_map(const Names& known) const {
  if (!node_.is_map()) mismatch("a map with keys among " + join(known, ", "));
  for (const Node& key : node_.keys) {
    if (std::none_of(known.begin(), known.end(),
                     [&](const std::string& name) { return same_name(name, key.text); })) {
      key.fail(fmt::format("{}: unknown key '{}'{}", label_, key.text, suggest(key.text, known)));
    }
  }
}

bool is_stored_matrix(const Node& node) { return node.find("dt") != nullptr || node.find("data") != nullptr; }

bool looks_numeric(const Node& node) {
  if (node.is_list())
    return !node.items.empty() && std::all_of(node.items.begin(), node.items.end(), looks_numeric);
  return !same_name(node.text, "pi") &&
         (arithmetic(node.text) || call_arguments(node.text));  // pi may be a name.
}

Names number_texts(const Node& node) {
  if (const Node* const data = node.find("data")) return number_texts(*data);
  Names texts;
  for (const Node& item : node.items) {
    for (std::string& text : number_texts(item)) texts.push_back(std::move(text));
  }
  if (!node.is_scalar()) return texts;
  if (!parse_number(node.text) && width_by_height(node.text)) return parts_around_x(node.text);
  std::string text = without_namespace(trim(node.text));
  for (const char* type : {"Size", "Point2f", "Point", "Rect", "Scalar"}) strip_prefix(text, type);
  if (text.size() < 2 || text.front() != '(' || text.back() != ')') return {node.text};
  // Commas within brackets belong to a function.
  int depth = 0;
  texts.emplace_back();
  for (const char letter : text.substr(1, text.size() - 2)) {
    depth += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
    if (depth < 0) return {node.text};
    if (letter == ',' && depth == 0) {
      texts.emplace_back();
    } else {
      texts.back() += letter;
    }
  }
  return texts;
}

std::string enum_text(const ops::EnumSet& set, int value) {
  Names parts;
  for (const auto& flag : set.flags) {
    if ((value & flag.value) != flag.value) continue;
    parts.push_back(flag.name);
    value &= ~flag.value;
  }
  for (const auto& choice : set.choices) {
    if (choice.value != value) continue;
    if (choice.name != "0" || parts.empty()) parts.insert(parts.begin(), choice.name);
    return join(parts, "|");
  }
  return {};
}

Node matrix_node(const ops::Value& value) {
  Node rows = Node::list();
  const auto width = static_cast<std::ptrdiff_t>(value.numbers.size()) / value.rows;
  for (auto row = value.numbers.begin(); row != value.numbers.end(); row += width) {
    rows.items.push_back(Node::of(Numbers(row, row + width)));
  }
  return rows;
}

}  // namespace tapibench::spec
