#include "watch/profile/profile.hpp"

#include <algorithm>
#include <memory>

#include "cli/report/profile.hpp"
#include "cli/watched.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/base/output_file.hpp"

namespace tapibench::cli {

namespace {

class Profile : public Command {
 public:
  Declaration declare() override {
    return {
        "profile",
        "Runs your own OpenCV program, unmodified, and shows which of its lines cost most, and why.",
        {{"-o,--output", "FILE", "Also write the profile as JSON.", into(output_)},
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
        "the program's own, or 128 plus the signal that ended it. If that is 0: 1 for a finding in "
        "--fail-on, and 2 if a file could not be written. 2 if it could not start."};
  }

  int run(Context& context) override {
    Watched::require_calls("profile");
    Console& console = context.console;
    if (output_ == "-") throw InputError("standard output is the program's, so the profile needs a file");
    if (!output_.empty()) OutputFile::require_writable(output_);
    if (!output_.empty() && !trace_.empty() && resolve_path(".", output_) == resolve_path(".", trace_))
      throw InputError(output_ + ": two options would write this file");
    std::optional<TraceFile> trace;
    if (!trace_.empty()) trace.emplace(trace_);
    Watched program(command_, context);
    result::Profile profile = watch::make_profile(program.log(), program.frames(), program.totals());
    profile.command = command_;
    profile.exit_code = program.exit_code();
    const Names notes = program.notes();
    profile.notes.insert(profile.notes.begin(), notes.begin(), notes.end());

    report::Page page;
    report::add_profile(page, profile);
    const bool is_breached = judge(profile, program, page);
    console.show("\n" + page.text());
    if (trace) program.draw(*trace);
    const bool has_trace = !trace || trace->finish(console);
    const bool is_saved = save(profile, console) && has_trace;
    return profile.exit_code != kDone ? profile.exit_code
           : is_breached              ? kGateFailed
           : is_saved                 ? kDone
                                      : kBadInput;
  }

 private:
  bool judge(const result::Profile& profile, const Watched& program, report::Page& page) const {
    Names found;
    for (const result::ProfileFinding& finding : profile.findings) {
      if (contains(fail_on_, finding.code) && !contains(found, finding.code)) found.push_back(finding.code);
    }
    if (!found.empty()) page.item("Failed", "--fail-on " + join(found, ",") + ".");
    if (!fail_on_.empty() && !program.has_calls())
      page.item("Warning", "--fail-on has no call of OpenCV to judge.");
    return !found.empty();
  }

  bool save(const result::Profile& profile, Console& console) const {
    try {
      if (!output_.empty()) write_file(output_, to_json(profile));
    } catch (const InputError& error) {
      console.error(error.what());
      return false;
    }
    if (!output_.empty()) console.show("Profile: " + printable(output_) + "\n");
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
