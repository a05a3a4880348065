#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tapibench {

using Names = std::vector<std::string>;

std::string lower(std::string_view text);
std::string trim(std::string_view text);
/// Equality that ignores the case of ASCII letters.
bool same_name(std::string_view a, std::string_view b);
/// Removes `prefix`, in any letter case, and says whether it was there.
bool strip_prefix(std::string& text, std::string_view prefix);
bool contains(const Names& names, std::string_view name);
/// Appends it, unless it is there already.
void add_once(Names& names, const std::string& name);
/// The count of names, if it is not among them.
size_t index_of(const Names& names, std::string_view name);
/// Splits at each `separator` that is outside brackets, and trims the parts.
Names split(std::string_view text, char separator);
std::string join(const Names& parts, std::string_view separator);

/// A finite decimal or hexadecimal number that fills `text`.
std::optional<double> parse_number(std::string_view text);
/// The shortest text that reads back as `value`.
std::string number_text(double value);
/// "1 stage", "2 stages".
std::string counted(double count, std::string_view one, std::string_view many = {});

/// "; did you mean 'x'?" when a candidate is near `word`, else the choices if they are few.
std::string suggest(std::string_view word, const Names& candidates);
/// `text` with its control characters replaced, so that it cannot steer a terminal.
std::string printable(std::string_view text, bool keep_newlines = false);

}  // namespace tapibench
