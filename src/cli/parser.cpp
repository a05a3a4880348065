// The one file that includes CLI11, which is slow to compile.
#include "cli/parser.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "cli/manual_page.hpp"
#include "cli/report/page.hpp"
#include "core/base/error.hpp"

namespace tapibench::cli {
namespace {

/// CLI11 splits a repeating positional argument such as "[a,b]" into a list. This character after the
/// bracket prevents that, and is removed again.
constexpr char kGuard = '\x1F';

std::string unguarded(std::string text) {
  text.erase(std::remove(text.begin(), text.end(), kGuard), text.end());
  return text;
}

/// Wraps CLI11's help to a terminal's width. Completion and scripts/run.sh read these rows, so they must not
/// vary with CLI11's version.
class HelpLayout : public CLI::Formatter {
 public:
  explicit HelpLayout(std::string usage) : usage_(std::move(usage)) {}

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage: " + usage_ + "\n";
  }
  std::string make_option(const CLI::Option* option, bool /*is_positional*/) const override {
    return row(option->get_option_text(), option->get_description(), 22);
  }
  std::string make_subcommand(const CLI::App* command) const override {
    return row(command->get_name(), command->get_description(), 9);
  }

 private:
  static std::string row(const std::string& title, const std::string& text, size_t width) {
    return report::wrap(text, fmt::format("  {:{}}  ", title, width), std::string(width + 4, ' '));
  }

  std::string usage_;
};

void describe(CLI::App& app, const std::string& summary, const std::string& usage,
              const std::string& exit_codes) {
  app.allow_windows_style_options(false);  // Or a path that starts with a slash would be an option.
  app.description(trim(report::wrap(summary, "", "")));
  app.formatter(std::make_shared<HelpLayout>(usage));
  app.footer("\n" + trim(report::wrap("Exit codes: " + exit_codes, "", "")));
  app.set_help_flag("-h,--help", "Print this help.")->option_text("-h, --help");
}

void add(CLI::App& app, const Option& option) {
  const auto take = [&option](const std::string& value) {
    try {
      option.take(unguarded(value));
    } catch (const InputError& error) {
      throw InputError((option.is_positional() ? option.value : split(option.names, ',').back()) + ": " +
                       error.what());
    }
  };
  CLI::Option* added = option.value.empty() ? app.add_flag_callback(option.names, [take] { take(""); })
                                            : app.add_option(option.names)->each(take);
  added->description(option.help)->option_text(option.title());
  if (option.is_positional()) added->required(option.value[0] != '[')->allow_extra_args(option.repeats);
  if (option.repeats) added->take_all();
}

/// Returns the help instead, if that is what the arguments ask for.
std::optional<std::string> fill(const Command::Declaration& command, Names arguments) {
  CLI::App app;
  describe(app, command.summary, command.usage(), command.exit_codes);
  app.allow_extras();
  Names known;
  for (const Option& option : command.options) {
    add(app, option);
    if (!option.is_positional()) known.push_back(split(option.names, ',').back());
  }
  for (std::string& word : arguments) {
    if (!word.empty() && word.front() == '[' && word.back() == ']') word += kGuard;
  }
  const std::string see_help = "; see `tapibench " + command.name + " --help`";
  std::string fault;
  try {
    app.parse(Names(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::RequiredError&) {
    const auto missing = std::find_if(
        command.options.begin(), command.options.end(),
        [&](const Option& option) { return option.is_positional() && app.count(option.names) == 0; });
    fault = command.name + " needs " + missing->value;
  } catch (const CLI::ParseError& error) {
    throw InputError(unguarded(error.what()) + see_help);
  }
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    if (word.size() < 2 || word[0] != '-')
      throw InputError(fmt::format("{} does not expect '{}'{}", command.name, unguarded(word), see_help));
    throw InputError(fmt::format("{} has no option {}{}", command.name, word,
                                 suggest(word.substr(0, word.find('=')), known)));
  }
  if (!fault.empty()) throw InputError(fault + see_help);
  return std::nullopt;
}

std::string help_of(const std::vector<Command::Declaration>& commands) {
  CLI::App app;
  describe(app, kPurpose, "tapibench COMMAND [OPTIONS]", kExitCodes);
  app.add_flag("--version", "Print the release.")->option_text("--version");
  for (const Command::Declaration& command : commands)
    app.add_subcommand(command.name, command.summary)->group("Commands, each with its own --help");
  return app.help();
}

}  // namespace

Command* parse(Names arguments, const std::vector<std::unique_ptr<Command>>& commands, Console& console) {
  std::vector<Command::Declaration> declared;
  Names names;
  for (const auto& command : commands) names.push_back(declared.emplace_back(command->declare()).name);
  if (arguments.empty())
    throw InputError("a command is needed: " + join(names, ", ") + "; see `tapibench --help`");
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};

  const std::string word = arguments.front();
  const size_t index = std::find(names.begin(), names.end(), word) - names.begin();
  if (word == "--version") {
    console.out("tapibench " TAPIBENCH_VERSION "\n");
  } else if (word == "--man") {
    console.out(manual_page(declared));
  } else if (contains({"--help", "-h", "help"}, word)) {
    console.out(help_of(declared));
  } else if (index == names.size()) {
    throw InputError(fmt::format("unknown command '{}'{}", word, suggest(word, names)));
  } else if (const auto help = fill(declared[index], Names(arguments.begin() + 1, arguments.end()))) {
    console.out(*help);
  } else {
    return commands[index].get();
  }
  return nullptr;
}

}  // namespace tapibench::cli
