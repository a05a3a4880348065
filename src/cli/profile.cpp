#include "watch/profile/profile.hpp"

#include <algorithm>
#include <memory>

#include "cli/fallback_trials.hpp"
#include "cli/report/profile.hpp"
#include "cli/watched.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "result/shareable.hpp"

namespace tapibench::cli {

namespace {

constexpr FileKind kProfileKind{"profile", "\"tapibench.profile/"};

class Profile : public Command {
 public:
  Declaration declare() override {
    return {
        "profile",
        "Runs your own OpenCV program, unmodified, and shows which of its lines cost most, and why.",
        {{"-o,--output", "FILE",
          "Also write the profile: as JSON, or to FILE.html as a page with the source.", into(output_)},
         {"--trace", "FILE", "Also write a time line of its calls and kernels, for Perfetto.", into(trace_)},
         {"--fail-on", "LIST",
          "The findings that give exit 1, among " + join(watch::profile_codes(), ", ") + ".",
          [this](const std::string& text) {
            for (const std::string& word : split(text, ','))
              fail_on_.push_back(
                  choose(same_name(word, "fallback") ? "cpu-fallback" : word, watch::profile_codes()));
          },
          true},
         program_option(command_)},
        "the program's own, or 128 plus the signal that ended it. If that is 0: 1 if --fail-on finds "
        "what it names or cannot judge, and 2 if a file could not be written. 2 if it could not start."};
  }

  int run(Context& context) override {
    Watched::require_calls("profile");
    Console& console = context.console;
    if (output_ == "-") throw InputError("standard output is the program's, so the profile needs a file");
    require_replaceable(output_, kind_of_output(), command_);
    require_replaceable(trace_, kTraceKind, command_);
    if (!output_.empty() && !trace_.empty() && resolve_path(".", output_) == resolve_path(".", trace_))
      throw InputError(output_ + ": two options would write this file");
    std::optional<TraceFile> trace;
    if (!trace_.empty()) trace.emplace(trace_);
    Watched program(command_, context);
    FallbackTrials trials(program, context);
    result::Profile profile =
        watch::make_profile(program.log(), program.frames(), program.totals(), std::ref(trials));
    os::forget_interrupt();  // It has ended the trials, and the report is still wanted.
    profile.command = result::shareable_command(command_);
    profile.exit_code = program.exit_code();
    const Names notes = program.notes();
    profile.notes.insert(profile.notes.begin(), notes.begin(), notes.end());

    report::Page page;
    report::add_profile(page, profile);
    const bool is_breached = judge(profile, program, page);
    console.show("\n" + page.text());
    const bool has_profile = save(profile, console);
    if (trace) {
      require_replaceable(trace_, kTraceKind, command_);
      program.draw(*trace);
    }
    const bool is_saved = (!trace || trace->finish(console)) && has_profile;
    return profile.exit_code != kDone ? profile.exit_code
           : is_breached              ? kGateFailed
           : is_saved                 ? kDone
                                      : kBadInput;
  }

 private:
  bool is_html() const { return contains({".html", ".htm"}, lower(extension_of(output_))); }
  FileKind kind_of_output() const {
    return is_html() ? FileKind{"profile", report::kProfileHtmlMark} : kProfileKind;
  }

  /// Whether the gate fails: by a finding, or because the run was not seen well enough to rule one out.
  bool judge(const result::Profile& profile, Watched& program, report::Page& page) const {
    if (fail_on_.empty()) return false;
    Names found;
    for (const result::ProfileFinding& finding : profile.findings) {
      if (contains(fail_on_, finding.code)) add_once(found, finding.code);
    }
    const auto fail = [&](const std::string& why) {
      page.item("Failed", "--fail-on " + why + ".");
      return true;
    };
    if (!found.empty()) return fail(join(found, ","));
    if (program.log().is_cut_short()) return fail("cannot judge a run whose log is cut short");
    if (!program.has_calls()) return fail("has no call of OpenCV to judge");
    if (profile.devices.empty()) return fail("judges work on an OpenCL device, and the program used none");
    return false;
  }

  bool save(const result::Profile& profile, Console& console) const {
    if (output_.empty()) return true;
    const std::string content = is_html() ? report::profile_html(profile) : to_json(profile);
    if (!save_after_program(output_, kind_of_output(), command_, content, console)) return false;
    console.show("Profile: " + printable(output_) +
                 (is_html() ? ", which holds some of your source\n" : "\n"));
    return true;
  }

  std::string output_;
  std::string trace_;
  Names fail_on_;
  Names command_;
};

}  // namespace

std::unique_ptr<Command> profile_command() { return std::make_unique<Profile>(); }

}  // namespace tapibench::cli
