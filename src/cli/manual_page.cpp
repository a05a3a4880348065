#include "cli/manual_page.hpp"

#include <fmt/format.h>

namespace tapibench::cli {
namespace {

std::string roff(const std::string& text) {
  std::string out;
  for (const char c : text) out += c == '-' ? "\\-" : std::string(1, c);
  return out;
}

}  // namespace

std::string manual_page(const std::vector<Command::Declaration>& commands) {
  std::string page = fmt::format(
      ".\\\" The output of `tapibench --man`.\n.TH TAPIBENCH 1\n.SH NAME\ntapibench \\- {}\n.SH SYNOPSIS\n.B "
      "tapibench\nCOMMAND [OPTIONS]\n.SH COMMANDS\n",
      kPurpose);
  for (const Command::Declaration& command : commands) {
    page += fmt::format(".SS {}\n{}\n", roff(command.usage()), roff(command.summary));
    for (const Option& option : command.options)
      page += fmt::format(".TP\n.B {}\n{}\n", roff(option.title()), roff(option.help));
    if (command.exit_codes != kExitCodes)
      page += fmt::format(".PP\nExit codes: {}\n", roff(command.exit_codes));
  }
  return page +
         fmt::format(
             ".SH EXIT STATUS\n{}\n.SH EXAMPLE\ntapibench run canny \\-\\-device gpu\n.SH SEE ALSO\nThe "
             "manual in share/doc/tapibench, and tapibench\\-plot \\-\\-help.\n",
             kExitCodes);
}

}  // namespace tapibench::cli
