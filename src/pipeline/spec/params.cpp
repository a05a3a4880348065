#include "pipeline/spec/params.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "pipeline/spec/field.hpp"
#include "pipeline/spec/limits.hpp"

namespace tapibench::spec {
namespace {

bool is_word_char(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// A use of a parameter in a scalar's text: $name, $name.w or ${name}.
struct Reference {
  std::string name;
  char side = 0;  ///< 'w', 'h', or 0 for the whole value.
  size_t end = 0;
};

std::optional<Reference> reference_at(const std::string& text, size_t dollar) {
  const bool braced = text[dollar + 1] == '{';
  size_t end = dollar + (braced ? 2 : 1);
  Reference reference;
  while (is_word_char(text[end])) reference.name += text[end++];
  if (reference.name.empty() || std::isdigit(static_cast<unsigned char>(reference.name[0])) != 0)
    return std::nullopt;
  for (const std::string_view side : {".width", ".height", ".w", ".h"}) {
    if (same_name(text.substr(end, side.size()), side) &&
        (!is_word_char(text[end + side.size()]) || text[end + side.size()] == 'x')) {
      reference.side = side[1];
      end += side.size();
      break;
    }
  }
  if (braced && text[end++] != '}') return std::nullopt;
  reference.end = end;
  return reference;
}

/// A formula that cannot be worked out yet, for use within another. The sign keeps it from looking like a
/// tuple.
std::string as_one_term(const std::string& formula) {
  const auto terms = parse_formula(formula, nullptr);
  return terms && terms->size() == 1 ? formula : "+(" + formula + ")";
}

/// A text that parameters are pasted into. If it turns out to be arithmetic, they count as numbers and not as
/// words: with a size, $size/2 halves both sides, and with 2+3, 10-$pad is 5.
class Pasted {
 public:
  void add_text(const std::string& text) { add(text, text, text); }
  void add_value(const std::string& text) {
    if (has_side(text)) {
      const Names sides = width_by_height(text) ? parts_around_x(text) : Names{text};
      has_size_ = has_size_ || sides.size() == 2;
      return add(text, as_one_term(sides.front()), as_one_term(sides.back()));
    }
    const auto sides = parse_number(text) ? std::nullopt : width_by_height(text);
    const auto number = arithmetic(text);
    has_size_ = has_size_ || sides;
    const auto side = [&](size_t i) {
      return sides                                                     ? number_text((*sides)[i])
             : number && !parse_number(text) && !same_name(text, "pi") ? Node::of(*number).text
                                                                       : text;
    };
    add(text, side(0), side(1));
  }

  std::string text() const {
    if (has_size_) return arithmetic(across_) && arithmetic(down_) ? across_ + "x" + down_ : words_;
    return arithmetic(across_) || width_by_height(across_) || call_arguments(across_) ? across_ : words_;
  }

 private:
  void add(const std::string& words, const std::string& across, const std::string& down) {
    words_ += words;
    across_ += across;
    down_ += down;
  }

  std::string words_;
  std::string across_;
  std::string down_;
  bool has_size_ = false;
};

}  // namespace

Plain plain_value(const Node& node) {
  const bool two_numbers = node.is_list() && node.items.size() == 2 && node.items[0].is_scalar();
  if (auto size = size_text(two_numbers ? node.items[0].text + "x" + node.items[1].text : node.text))
    return *size;
  if (const auto number = parse_number(node.text)) return *number;
  return node.is_scalar() ? trim(node.text) : to_flow_yaml(node);
}

std::optional<std::string> sole_parameter(const std::string& text) {
  const auto reference = text[0] == '$' ? reference_at(text, 0) : std::nullopt;
  if (!reference || reference->side != 0 || reference->end != text.size()) return std::nullopt;
  return reference->name;
}

std::string escape_dollars(const std::string& text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '$' ? 2 : 1, c);
  return escaped;
}

Node Substitution::apply(const Node& root) {
  Node copy = root;
  copy.erase("params");
  copy.erase("sweep");
  for (size_t i = 0; i < copy.keys.size(); ++i) {
    if (!same_name(copy.keys[i].text, "description")) expand(copy.items[i]);
  }
  return copy;
}

void Substitution::charge(const Node& node, const Node& place) {
  bytes_ += node.text.size();
  if (++size_ > limits::kValues || bytes_ > limits::kExpandedBytes) {
    place.fail(
        fmt::format("with its parameters expanded, the pipeline is over the limit of {} values or {} bytes",
                    limits::kValues, limits::kExpandedBytes));
  }
  for (const Node& item : node.items) charge(item, place);
}

Node Substitution::look_up(const Node& place, const std::string& name) {
  const Node* value = values_.find(name);
  if (value == nullptr) {
    Names known;
    for (const Node& key : values_.keys) known.push_back(key.text);
    const std::string hint = suggest(name, known);
    place.fail(fmt::format("unknown parameter '${}'{}", name,
                           hint.empty() ? "; declare it under `params`, or write $$ for a $" : hint));
  }
  charge(*value, place);
  const std::string& declared = values_.keys[value - values_.items.data()].text;
  if (used_.count(declared) == 0) used_[declared] = plain_value(*value);
  const auto start = std::find(open_.begin(), open_.end(), declared);
  if (start != open_.end())
    place.fail(fmt::format("these parameters refer to each other in a cycle: ${} -> ${}",
                           join({start, open_.end()}, " -> $"), declared));
  if (!open_.empty()) derived_.insert(open_.back());
  open_.push_back(declared);
  Node expanded = *value;
  expand(expanded);
  open_.pop_back();
  return expanded;
}

void Substitution::expand(Node& node) {
  ++size_;
  for (Node& item : node.items) expand(item);
  if (node.is_scalar() && node.text.find('$') != std::string::npos) expand_text(node);
}

void Substitution::expand_text(Node& node) {
  const std::string written = trim(node.text);
  Pasted pasted;
  for (size_t i = 0; i < written.size();) {
    const auto reference = written[i] == '$' ? reference_at(written, i) : std::nullopt;
    // In a parameter's own value, a $ that names no parameter is text, as it may be in a file's name.
    if (!reference || (!open_.empty() && values_.find(reference->name) == nullptr)) {
      const bool doubled = written.compare(i, 2, "$$") == 0;
      pasted.add_text(written.substr(i, doubled && !open_.empty() ? 2 : 1));
      i += doubled ? 2 : 1;
      continue;
    }
    const Node value = look_up(node, reference->name);
    if (reference->side != 0) {
      const Numbers sides = Field(value, "$" + reference->name).pair(true);
      const size_t axis = reference->side == 'w' ? 0 : 1;
      const std::string text = axis == 0 ? number_texts(value).front() : number_texts(value).back();
      pasted.add_text(has_side(text) ? as_one_term(text) : number_text(sides[axis]));
    } else if (i == 0 && reference->end == written.size()) {
      node = value;  // With its place, so that an error points to where the value was given.
      return;
    } else {
      if (!value.is_scalar())
        node.fail(fmt::format("${} is a list or a map, so it cannot be part of a text", reference->name));
      pasted.add_value(value.text);
    }
    i = reference->end;
  }
  node.text = pasted.text();
}

}  // namespace tapibench::spec
