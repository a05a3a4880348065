#include <fmt/format.h>

#include <memory>

#include "cli/replayer.hpp"
#include "cli/report/page.hpp"
#include "core/base/files.hpp"
#include "pipeline/spec/limits.hpp"
#include "result/shareable.hpp"
#include "watch/record/coverage.hpp"
#include "watch/record/literals.hpp"

namespace tapibench::cli {

namespace {

constexpr FileKind kRecording{"recording", "description: \"Recorded from "};

class Record : public Command {
 public:
  Declaration declare() override {
    return {
        "record",
        "Runs your own OpenCV program, unmodified, writes its frames' calls as a pipeline, and replays that "
        "to "
        "check it.",
        {{"-o,--output", "SPEC.yaml",
          "Where to write it; by default PROGRAM.yaml, if that is free. Its inputs go into SPEC_inputs.",
          into(output_)},
         {"--frame", "N",
          "Take the series of calls that this frame makes, counted from 1. By default it is the commonest.",
          count_into(frame_, 1, 1000000)},
         {"--lines", "FILE:FIRST-LAST",
          "Take only the calls on these lines, and in functions that they call.",
          [this](const std::string& text) { selection_.region = watch::Region::parse(text); }},
         program_option(command_)},
        "0 if the replay agrees with the program; 1 if it does not, and the pipeline then says so; 2 if "
        "there was "
        "nothing to record, or for bad usage."};
  }

  int run(Context& context) override {
    Watched::require_calls("record");
    if (output_ == "-" || extension_of(output_) == ".json")
      throw InputError("--output: a recording is a YAML file, with comments and with its inputs beside it");
    if (output_.empty()) output_ = free_name();
    require_replaceable(output_, kRecording, command_);
    Watched program(command_, context, frame_.value_or(0));
    report::Page page;
    bool agrees = false;
    try {
      agrees = record(program, context, page);
    } catch (const InputError&) {
      for (const auto& [site, why] : selection_.left_out)
        page.item("Note", program.log().site(site).title() + " is left out: " + why + ".");
      add_notes_on_run(program, page);
      context.console.show(page.text());
      throw;
    }
    add_notes_on_run(program, page);
    page.item("Next", "tapibench run " + output_ + " --lanes mat,umat,fused");
    context.console.show("\n" + page.text());
    return agrees ? kDone : kGateFailed;
  }

 private:
  std::string free_name() const {
    const std::string stem = stem_of(result::shareable_command(command_).back());
    std::string name = stem + ".yaml";
    for (int number = 2; path_exists(name) || path_exists(watch::input_folder_of(name)); ++number)
      name = fmt::format("{}-{}.yaml", stem, number);
    return name;
  }

  static void add_notes_on_run(Watched& program, report::Page& page) {
    for (const Names& notes : {program.log().notes(), program.notes()}) {
      for (const std::string& note : notes) page.item("Note", note);
    }
    constexpr int kEndedBySignal = 128;  // That has a note of its own.
    if (program.exit_code() != kDone && program.exit_code() < kEndedBySignal)
      page.item("Note", fmt::format("The program's exit code was {}.", program.exit_code()));
  }

  /// Takes the series until all its calls can be stages, each time without one that could not.
  bool record(Watched& program, Context& context, report::Page& page) {
    watch::Log& log = program.log();
    const watch::Subject subject = watch::find_subject(log, program.frames(), selection_);
    Replayer replayer(program, context.environment);
    while (true) {
      const watch::SeriesTrace trace =
          watch::trace_series(log, program.frames(), selection_, subject, frame_);
      watch::Proof proof(log, trace);
      try {
        watch::Recording recording = watch::make_recording(log, trace, *proof.frames().front());
        require_within_limits(recording);
        const std::string place = replayer.prove(trace, recording, proof);
        const Names hidden = hide_secrets(recording);
        write(log, trace, recording, proof);
        page.item("Recorded",
                  fmt::format("{} as {}, with {}, {} and {}.", title_of(trace), output_,
                              counted(static_cast<double>(recording.stages()), "stage"),
                              counted(static_cast<double>(recording.inputs.size()), "input"),
                              counted(static_cast<double>(recording.arguments.size()), "argument")));
        page.item("Replay", place + ": " + proof.verdict());
        page.item("Share", watch::coverage_text(log, trace));
        for (const Names& notes : {watch::notes_on(log, trace, recording, selection_), hidden}) {
          for (const std::string& note : notes) page.item("Note", note);
        }
        const auto region =
            selection_.region || proof.failure() ? std::nullopt : watch::best_region(log, trace);
        if (region) page.item("Export", *region);
        return !proof.failure();
      } catch (const watch::LeftOut& left_out) {
        if (!selection_.left_out.emplace(left_out.site, left_out.what()).second)
          throw InputError(log.site(left_out.site).title() +
                           ", before the loop, cannot be a stage: " + left_out.what());
      }
    }
  }

  static void require_within_limits(const watch::Recording& recording) {
    for (const auto& [count, most, what] :
         {std::tuple(recording.stages(), spec::limits::kStages, "stages"),
          std::tuple(recording.inputs.size(), spec::limits::kInputs, "inputs"),
          std::tuple(recording.arguments.size(), spec::limits::kArguments, "arguments")}) {
      if (count > most)
        throw InputError(
            fmt::format("it would take {} {}, and a pipeline has at most {}; record a part with --lines",
                        count, what, most));
    }
  }

  static std::string title_of(const watch::SeriesTrace& trace) {
    if (!trace.subject.frames) return "the whole run";
    return fmt::format("the calls of {} of {}", trace.series.frames,
                       counted(static_cast<double>(*trace.subject.frames), "frame"));
  }

  /// One frame is enough to time most pipelines. One that compares frames needs a few that differ.
  std::vector<const watch::Frame*> frames_to_save(const watch::SeriesTrace& trace,
                                                  const watch::Recording& recording,
                                                  const watch::Proof& proof) const {
    const std::vector<const watch::Frame*>& frames = proof.frames();
    for (const watch::Frame& frame : trace.frames) {
      if (frame_ && frame.number == static_cast<uint64_t>(*frame_) && can_start_at(trace, frame))
        return {&frame};
    }
    if (!recording.has_memory() || frames.size() < 3) return {frames[frames.size() / 2]};
    return {frames.front(), frames[frames.size() / 2], frames.back()};
  }

  void write(const watch::Log& log, const watch::SeriesTrace& trace, const watch::Recording& recording,
             const watch::Proof& proof) const {
    std::string description = fmt::format(
        "Recorded from {}: {}.", printable(join(result::shareable_command(command_), " ")), title_of(trace));
    Names heading;
    if (proof.failure()) {
      heading.push_back(fmt::format("# {}.", watch::kNotTheSame));
      description += fmt::format(" {}: {}.", watch::kNotTheSame, watch::plain_comment(*proof.failure()));
    }
    heading.push_back("description: " + to_flow_yaml(watch::literal_text(description)));
    require_replaceable(output_, kRecording, command_);  // The program may have written it meanwhile.
    write_recording(log, trace, recording, {frames_to_save(trace, recording, proof), proof.frames()}, heading,
                    output_);
  }

  /// Gives a note for each text that it has changed.
  Names hide_secrets(watch::Recording& recording) const {
    Names notes;
    for (auto* lines : {&recording.once, &recording.lines}) {
      for (watch::Recording::Line& line : *lines) {
        const spec::Node* const text = line.stage.find("text");
        const std::string shareable = text != nullptr ? result::shareable_text(text->text, command_) : "";
        if (text == nullptr || shareable == text->text) continue;
        line.stage.set("text", spec::Node::of(shareable));
        notes.push_back("The replay drew the program's own text. The file has '" + shareable +
                        "', without the command's arguments or an address's password.");
      }
    }
    return notes;
  }

  std::string output_;
  std::optional<int> frame_;
  watch::Selection selection_;
  Names command_;
};

}  // namespace

std::unique_ptr<Command> record_command() { return std::make_unique<Record>(); }

}  // namespace tapibench::cli
