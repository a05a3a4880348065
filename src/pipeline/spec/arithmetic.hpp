#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pipeline/ops/formula.hpp"

namespace tapibench::spec {

/// The value of a number or a formula, by this grammar:
///
///     sum     = product {("+" | "-") product}
///     product = factor {("*" | "/") factor}
///     factor  = ("+" | "-") factor | "(" sum ")" | function "(" sum {"," sum} ")" | number | name
///
/// The functions are min, max, round, floor, ceil, sqrt and abs. A name is a constant such as CV_PI.
/// A formula's value must be finite. YAML's `.inf`, `-.inf` and `.nan` stand alone.
std::optional<double> arithmetic(const std::string& text);

/// A number that counts as any other, but that a formula keeps as a term of the kind kSide. No user can type
/// one.
std::string side_text(int side, double number);
bool has_side(const std::string& text);

/// What a name that is no constant reads; nothing if it is unknown.
using NameReader = std::function<std::optional<ops::Term>(const std::string& name)>;
std::optional<ops::Formula> parse_formula(const std::string& text, const NameReader& read_name);

}  // namespace tapibench::spec
