#include "cli/command.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/base/error.hpp"

namespace tapibench::cli {

std::string Option::title() const {
  return is_positional() ? value : trim(join(split(names, ','), ", ") + " " + value);
}

std::string Command::Declaration::usage() const {
  std::string text = "tapibench " + name + (options.empty() ? "" : " [OPTIONS]");
  for (const Option& option : options) text += option.is_positional() ? " " + option.value : "";
  return text;
}

Option::Take into(bool& flag) {
  return [&flag](const std::string&) { flag = true; };
}

Option::Take into(std::string& text) {
  return [&text](const std::string& value) {
    if (value.empty()) throw InputError("its value is empty");
    text = value;
  };
}

Option::Take into(std::optional<std::string>& text) {
  return [&text](const std::string& value) { text = value; };
}

Option::Take into(Names& list) {
  return [&list](const std::string& value) { list.push_back(value); };
}

Option::Take count_into(std::optional<int>& count, int least, int most) {
  return [&count, least, most](const std::string& value) {
    const auto number = parse_number(value);
    if (!number || *number != std::floor(*number) || *number < least || *number > most) {
      throw InputError(fmt::format("must be a whole number from {} to {}, got '{}'", least, most, value));
    }
    count = static_cast<int>(*number);
  };
}

Option::Take choice_into(std::string& choice, const Names& choices) {
  return [&choice, choices](const std::string& value) { choice = choose(value, choices); };
}

Option verbose_option(bool& verbose) {
  return {"-v,--verbose", "", "Show every finding, and not only the three that matter most.", into(verbose)};
}

double positive_number(const std::string& text) {
  const auto number = parse_number(text);
  if (!number || *number <= 0) throw InputError("must be a number above 0, got '" + text + "'");
  return *number;
}

std::string choose(const std::string& text, const Names& choices) {
  for (const std::string& choice : choices) {
    if (same_name(choice, text)) return choice;
  }
  throw InputError(fmt::format("cannot be '{}'{}", text, suggest(text, choices)));
}

}  // namespace tapibench::cli
