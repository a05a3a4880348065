#include <fmt/format.h>

#include <algorithm>

#include "pipeline/spec/parts.hpp"

namespace tapibench::spec {

namespace {

using ops::Term;

/// Reads NAME, NAME.2 or NAME.m00, where NAME holds numbers.
std::optional<Term> read_of(const std::string& name, const Field& field, const Scope& scope) {
  const size_t dot = name.rfind('.');
  const bool is_whole = scope.find(name) >= 0 || dot == std::string::npos;
  const int index = scope.find(is_whole ? name : name.substr(0, dot));
  if (index < 0) return std::nullopt;
  const Buffer& buffer = scope[index];
  if (buffer.holds != ops::Holds::kScalars)
    field.fail(fmt::format("must be a number, but '{}' holds {}", buffer.name, name_of(buffer.holds)));
  if (is_whole) return Term{Term::Does::kElement, 0, index};
  const std::string part = name.substr(dot + 1);
  const Names& fields = buffer.writer->fields;
  for (size_t i = 0; i < std::max<size_t>(fields.size(), 8); ++i) {
    if (part == std::to_string(i) || (i < fields.size() && same_name(part, fields[i])))
      return Term{Term::Does::kElement, 0, index, static_cast<int>(i)};
  }
  field.fail(fmt::format("names '{}', which '{}' does not have{}", part, buffer.name,
                         fields.empty() ? "; its channels are " + buffer.name + ".0, and so on"
                                        : "; it has " + join(fields, ", ")));
}

std::optional<ops::Formula> formula_of(const std::string& text, const Field& field, const Scope& scope) {
  if (const auto number = arithmetic(text)) return ops::Formula{{Term::Does::kNumber, *number}};
  const NameReader read_name = [&](const std::string& name) { return read_of(name, field, scope); };
  if (auto formula = parse_formula(text, read_name)) return formula;
  const auto alone = read_name(trim(text));  // Alone, a name may have any letters.
  return alone ? std::optional(ops::Formula{*alone}) : std::nullopt;
}

/// The items of a list, or the arguments of `Point(x, y)`; else the text alone.
Names parts_of(const Node& node) {
  Names parts;
  for (const Node& item : node.each()) parts.push_back(item.text);
  std::string text = without_namespace(trim(node.text));
  for (const char* type : {"Point2f", "Point", "Rect", "Scalar"}) strip_prefix(text, type);
  if (text.size() < 2 || text.front() != '(' || text.back() != ')') return parts;
  const Names arguments = split(text.substr(1, text.size() - 2), ',');
  return arguments.size() > 1 ? arguments : parts;
}

std::string spelling_of(const ops::Formula& formula, const Scope& scope) {
  return formula_text(formula, [&](const Term& term) {
    if (term.buffer < 0) return Node::of(term.number).text;
    return scope[term.buffer].name + (term.element < 0 ? "" : "." + std::to_string(term.element));
  });
}

}  // namespace

std::optional<ops::Value> read_computed(const ops::Param& param, const Field& field, const Scope& scope,
                                        Node& resolved) {
  using ops::Kind;
  ops::Value value;
  bool reads_argument = false;
  bool reads_result = false;
  for (const std::string& part : parts_of(field.node())) {
    const auto formula = formula_of(part, field, scope);
    if (!formula) return std::nullopt;
    for (const Term& term : *formula) {
      if (term.buffer >= 0) (scope[term.buffer].is_argument ? reads_argument : reads_result) = true;
    }
    value.formulas.push_back(*formula);
  }
  if (!reads_argument && !reads_result) return std::nullopt;
  if (reads_argument && !param.can_be_argument())
    field.fail("must be the same in every call, so it cannot follow an argument; make it a parameter");
  if (reads_result && !param.can_be_computed())
    field.fail("must be the same in every iteration, so no stage can compute it" +
               std::string(param.kind == Kind::kRect ? "; getRectSubPix cuts around a computed place" : ""));

  const size_t count = param.kind == Kind::kReal || param.kind == Kind::kInt      ? 1
                       : param.kind == Kind::kPoint || param.kind == Kind::kPlace ? 2
                                                                                  : 4;
  const ops::Formula first = value.formulas[0];
  const bool is_alone = field.node().is_scalar() && value.formulas.size() == 1;
  // A Scalar's one formula holds for each channel, and a name alone may be a whole point or rect.
  const bool is_all =
      is_alone && count > 1 && (param.kind == Kind::kScalar || (first.size() == 1 && first[0].element < 0));
  if (is_all || (param.kind == Kind::kScalar && value.formulas.size() < count))
    value.formulas.resize(count, is_all ? first : ops::Formula{Term{}});
  if (value.formulas.size() != count) field.mismatch(counted(static_cast<double>(count), "number"));
  resolved = Node::list();
  for (size_t i = 0; i < count; ++i) {
    for (Term& term : value.formulas[i]) {
      if (is_all && term.buffer >= 0 && term.element < 0)
        term = {param.kind == Kind::kScalar ? Term::Does::kChannel : Term::Does::kElement, 0, term.buffer,
                static_cast<int>(i)};
    }
    resolved.items.push_back(Node::of(spelling_of(value.formulas[i], scope)));
  }
  if (is_all || count == 1) resolved = Node::of(spelling_of(first, scope));
  value.numbers.resize(count);
  return value;
}

}  // namespace tapibench::spec
