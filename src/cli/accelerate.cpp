#include "cli/report/acceleration.hpp"
#include "cli/watched.hpp"
#include "core/base/error.hpp"
#include "harness/accelerate/accelerated_run.hpp"
#include "harness/device/select.hpp"
#include "result/shareable.hpp"

namespace tapibench::cli {

namespace {

constexpr FileKind kAccelerationKind{"report", "\"tapibench.accelerate/"};

class Accelerate : public Command {
 public:
  Declaration declare() override {
    return {
        "accelerate",
        "Runs your own OpenCV program, unmodified, with generated kernels wherever they are right and "
        "faster.",
        {{"-o,--output", "FILE", "Also write the report, as JSON.", into(output_)},
         {"--device", "DEVICE",
          "gpu, opencl-cpu, cuda, cpu for none, an index or a part of a name. By default, the program's "
          "OpenCV "
          "chooses.",
          into(device_)},
         {"--wait", "", "Compile in a line's first call, and not in the background.", into(options_.waits)},
         {"--always", "", "Swap wherever the result is right, even if that is slower. It is for tests.",
          into(options_.always)},
         program_option(command_)},
        "the program's own, or 128 plus the signal that ended it. If that is 0: 2 if the report could not be "
        "written. 2 if it "
        "could not start; 3 no such device."};
  }

  int run(Context& context) override {
    Watched::require_calls("accelerate");
    Console& console = context.console;
    if (output_ == "-") throw InputError("standard output is the program's, so the report needs a file");
    require_replaceable(output_, kAccelerationKind, command_);
    if (device_) choose_device(*device_, context);
    console.reserve_out();
    result::Acceleration outcome = accelerate::run_accelerated(
        command_, context.environment, console.out_file(), options_, [&](size_t left) {
          console.progress("Compiling for the next run; Ctrl-C skips this",
                           counted(static_cast<double>(left), "call") + " left");
        });
    outcome.command = result::shareable_command(command_);
    report::Page page;
    report::add_acceleration(page, outcome);
    console.show("\n" + page.text());
    const bool is_saved = save(outcome, console);
    if (outcome.exit_code != kDone) return outcome.exit_code;
    return is_saved ? kDone : kBadInput;
  }

 private:
  void choose_device(const std::string& wanted, const Context& context) {
    driver::Driver driver({}, {context.environment});
    driver.start_listing(!same_name(wanted, "cpu"));
    const device::Survey survey = driver.finish_listing().survey;
    const std::optional<device::Info> chosen = device::select(survey, wanted);
    if (chosen && chosen->is_cuda()) {
      options_.cuda_index = chosen->cuda_index;
    } else {
      options_.opencv_device = as_opencv_names_it(chosen, survey);
    }
  }

  /// That is platform:type:index, where an index has one digit.
  static std::string as_opencv_names_it(const std::optional<device::Info>& chosen,
                                        const device::Survey& survey) {
    constexpr int kMostIndex = 9;
    if (!chosen) return "disabled";
    const auto comes_before = [&](const device::Info& other) {
      return other.platform == chosen->platform && other.index < chosen->index;
    };
    const auto index = std::count_if(survey.devices.begin(), survey.devices.end(), comes_before);
    if (index > kMostIndex) throw DeviceMissing("OpenCV can name only the first 10 devices of a platform");
    return chosen->platform + ":ALL:" + std::to_string(index);
  }

  bool save(const result::Acceleration& outcome, Console& console) const {
    if (output_.empty()) return true;
    if (!save_after_program(output_, kAccelerationKind, command_, to_json(outcome), console)) return false;
    console.show("Report: " + printable(output_) + "\n");
    return true;
  }

  accelerate::Options options_;
  std::optional<std::string> device_;
  std::string output_;
  Names command_;
};

}  // namespace

std::unique_ptr<Command> accelerate_command() { return std::make_unique<Accelerate>(); }

}  // namespace tapibench::cli
