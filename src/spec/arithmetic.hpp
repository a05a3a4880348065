#pragma once

#include <optional>
#include <string>

namespace tapibench::spec {

/// The value of a number or a formula, by this grammar:
///
///     sum     = product {("+" | "-") product}
///     product = factor {("*" | "/") factor}
///     factor  = ("+" | "-") factor | "(" sum ")" | number | constant
///
/// A formula's value must be finite. YAML's `.inf`, `-.inf` and `.nan` stand alone.
std::optional<double> arithmetic(const std::string& text);

}  // namespace tapibench::spec
