#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cli/console.hpp"
#include "core/base/text.hpp"
#include "core/os/process.hpp"

namespace tapibench::cli {

enum ExitCode {
  kDone = 0,
  kGateFailed = 1,
  kBadInput = 2,
  kNoDevice = 3,
  kLaneFailed = 4,
  kInterrupted = 130
};

constexpr const char* kPurpose = "Times and checks OpenCV pipelines on cv::Mat and cv::UMat.";
constexpr const char* kExitCodes =
    "0 done; 1 a gate failed; 2 bad usage or input; 3 no such device; 4 a lane failed or crashed; 130 "
    "interrupted.";

constexpr const char* kPlainExitCodes = "0 done; 2 bad usage or input.";

/// An option, or a command's positional arguments if its name has no dash.
struct Option {
  using Take = std::function<void(const std::string&)>;

  std::string names;  ///< As in "-o,--output".
  std::string value;  ///< What the help calls its value; empty for a flag.
  std::string help;
  Take take;  ///< Throws InputError for a bad value.
  bool repeats = false;

  bool is_positional() const { return names[0] != '-'; }
  /// "-o, --output FILE", or "SPEC...".
  std::string title() const;
};

Option::Take into(bool& flag);
Option::Take into(std::string& text);
Option::Take into(std::optional<std::string>& text);
Option::Take into(Names& list);
Option::Take count_into(std::optional<int>& count, int least, int most);
Option::Take choice_into(std::string& choice, const Names& choices);
Option verbose_option(bool& verbose);
/// A number above 0.
double positive_number(const std::string& text);
/// The entry of `choices` that `text` names.
std::string choose(const std::string& text, const Names& choices);

struct Context {
  Console console;
  os::Environment environment;  ///< As the user set it.
};

class Command {
 public:
  struct Declaration {
    std::string name;
    std::string summary;
    std::vector<Option> options;
    std::string exit_codes = kExitCodes;

    /// "tapibench run [OPTIONS] SPEC...".
    std::string usage() const;
  };

  virtual ~Command() = default;
  /// The options write into this object.
  virtual Declaration declare() = 0;
  virtual int run(Context& context) = 0;
};

std::unique_ptr<Command> run_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> serve_command();
std::unique_ptr<Command> devices_command();
std::unique_ptr<Command> verify_command();
std::unique_ptr<Command> ops_command();
std::unique_ptr<Command> pipelines_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> ab_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> export_command();
std::unique_ptr<Command> trace_command();
std::unique_ptr<Command> profile_command();
std::unique_ptr<Command> accelerate_command();
std::unique_ptr<Command> record_command();

}  // namespace tapibench::cli
