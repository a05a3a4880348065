#include <fmt/format.h>

#include <memory>

#include "cli/report/page.hpp"
#include "cli/watched.hpp"
#include "core/base/files.hpp"
#include "harness/driver/driver.hpp"
#include "pipeline/spec/load.hpp"
#include "result/shareable.hpp"
#include "watch/record/recording.hpp"

namespace tapibench::cli {

namespace {

constexpr FileKind kRecording{"recording", "description: \"Recorded from "};

class Record : public Command {
 public:
  Declaration declare() override {
    return {
        "record",
        "Runs your own OpenCV program, unmodified, writes one frame of it as a pipeline, and replays that to "
        "check it.",
        {{"-o,--output", "SPEC.yaml",
          "Where to write it; by default PROGRAM.yaml, if that is free. Its inputs go into SPEC_inputs.",
          into(output_)},
         {"--frame", "N", "The frame to take, counted from 1. By default an early one of the commonest kind.",
          count_into(frame_, 1, 1000000)},
         program_option(command_)},
        "0 once a pipeline is written; 2 if there was nothing to record, or for bad usage."};
  }

  int run(Context& context) override {
    Watched::require_calls("record");
    if (output_ == "-" || extension_of(output_) == ".json")
      throw InputError("--output: a recording is a YAML file, with comments and with its inputs beside it");
    if (output_.empty()) output_ = free_name();
    require_replaceable(output_, kRecording, command_);
    Watched program(command_, context, frame_.value_or(0));
    report::Page page;
    const auto show = [&](const Names& notes) {
      for (const std::string& note : notes) page.item("Note", note);
    };
    try {
      const watch::Take take = watch::take_frame(program.log(), program.frames(), frame_);
      record(program, take, context, page);
      show(take.notes);
    } catch (const InputError&) {
      show(program.log().notes());
      show(program.notes());
      context.console.show(page.text());
      throw;
    }
    show(program.log().notes());
    show(program.notes());
    if (program.exit_code() != kDone && program.exit_code() < kInterrupted - 2)
      show({fmt::format("The program's exit code was {}.", program.exit_code())});
    page.item("Next", "tapibench run " + output_ + " --lanes mat,umat,fused");
    context.console.show("\n" + page.text());
    return kDone;
  }

 private:
  std::string free_name() const {
    const std::string stem = stem_of(result::shareable_command(command_).back());
    std::string name = stem + ".yaml";
    for (int number = 2; path_exists(name) || path_exists(watch::input_folder_of(name)); ++number)
      name = fmt::format("{}-{}.yaml", stem, number);
    return name;
  }

  /// Drafts the pipeline until OpenCV takes it, each time without the call that was refused.
  void record(Watched& program, const watch::Take& take, Context& context, report::Page& page) const {
    const ScratchFolder scratch;
    const std::string draft = scratch.path() + "/draft.yaml";
    const std::string description = fmt::format(
        "Recorded from {}: {}.", printable(join(result::shareable_command(command_), " ")), take.title);
    for (std::map<size_t, std::string> refused;;) {
      watch::Recording recording = make_recording(program.log(), take, refused);
      if (recording.stages() == 0) {
        for (const std::string& note : recording.notes) page.item("Note", note);
        throw InputError("no call in " + take.title + " can be a stage, so nothing was written");
      }
      const std::map<int, size_t> sites = write_recording(recording, draft, description);
      std::string verdict;
      try {
        verdict = replay(recording, draft, program, context);
      } catch (const InputError& error) {
        const auto site = error.where().file == draft ? sites.find(error.where().line) : sites.end();
        const std::string cause =
            std::string(error.what()).substr(error.where().file.empty() ? 0 : error.where().str().size() + 2);
        if (site != sites.end() && refused.emplace(site->second, cause).second) continue;
        verdict = "It does not run as it is: " + cause + ".";
      }
      require_replaceable(output_, kRecording, command_);  // The program may have written it meanwhile.
      hide_secrets(recording);
      write_recording(recording, output_, description);
      page.item("Recorded", fmt::format("{} as {}, with {} and {}.", take.title, output_,
                                        counted(static_cast<double>(recording.stages()), "stage"),
                                        counted(static_cast<double>(recording.inputs.size()), "input")));
      page.item("Replay", verdict);
      for (const std::string& note : recording.notes) page.item("Note", note);
      return;
    }
  }

  void hide_secrets(watch::Recording& recording) const {
    for (watch::Recording::Line& line : recording.lines) {
      const spec::Node* const text = line.stage.find("text");
      const std::string shareable = text != nullptr ? result::shareable_text(text->text, command_) : "";
      if (text == nullptr || shareable == text->text) continue;
      line.stage.set("text", spec::Node::of(shareable));
      recording.notes.push_back("The replay drew the program's own text. The file has '" + shareable +
                                "', without the command's arguments or an address's password.");
    }
  }

  /// Runs the pipeline where the program ran, since Mat and a device round differently.
  static std::string replay(const watch::Recording& recording, const std::string& path,
                            const Watched& program, Context& context) {
    spec::Case pipeline = spec::expand(spec::load_documents({path}, {})).at(0);
    driver::Driver driver({}, {context.environment});
    driver.validate(pipeline);
    std::optional<device::Info> device;
    const Names& used = program.totals().devices;
    if (recording.uses_umat && !used.empty()) {
      driver.start_listing();
      for (const device::Info& info : driver.finish_listing().survey.devices) {
        if (!device && info.name.rfind(used[0], 0) == 0) device = info;
      }
    }
    const driver::Replay replayed = driver.replay(pipeline, device);
    const std::string place = device ? "On " + device->name : "On Mat";
    return place + (replayed.failure.empty() ? ": " + compare_replay(recording, replayed.buffers)
                                             : " it failed, so nothing is proven: " + replayed.failure);
  }

  std::string output_;
  std::optional<int> frame_;
  Names command_;
};

}  // namespace

std::unique_ptr<Command> record_command() { return std::make_unique<Record>(); }

}  // namespace tapibench::cli
