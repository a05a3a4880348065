#pragma once

#include "cli/command.hpp"
#include "cli/report/formats.hpp"
#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/os/paths.hpp"

namespace tapibench::cli {

/// --format and -o, for a command that writes a `Subject`.
template <class Subject>
class FormatOptions {
 public:
  explicit FormatOptions(const std::vector<report::Format<Subject>>& formats) : formats_(formats) {}

  std::vector<Option> declare(std::vector<Option> own) {
    Names names;
    for (const auto& format : formats_) names.emplace_back(format.name);
    own.push_back(
        {"--format", "F",
         "One of " + join(names, ", ") + ". By default, what the extension of -o says, or else the first.",
         choice_into(name_, names)});
    own.push_back({"-o,--output", "FILE",
                   "Write to a file, not to standard output. Repeat it for several formats.",
                   [this](const std::string& text) { into(paths_.emplace_back())(text); }, true});
    return own;
  }

  const Names& paths() const { return paths_; }

  /// Refuses to write over one of the `inputs`.
  void write(const Subject& subject, const Names& inputs, Console& console, bool verbose = false) const {
    for (const std::string& input : expand_folders(inputs, {".json"})) {
      for (const std::string& path : paths_) {
        if (os::is_same_file(input, path)) throw InputError("-o would overwrite the result " + input);
      }
    }
    for (const std::string& path : paths_.empty() ? Names{"-"} : paths_) {
      auto format = std::find_if(formats_.begin(), formats_.end(), [&](const auto& candidate) {
        return name_.empty()
                   ? same_name(candidate.extension, path.substr(std::min(path.rfind('.'), path.size() - 1)))
                   : candidate.name == name_;
      });
      if (format == formats_.end()) format = formats_.begin();
      console.write(path, (verbose ? format->write_verbosely : format->write)(subject));
    }
  }

 private:
  const std::vector<report::Format<Subject>>& formats_;
  std::string name_;
  Names paths_;
};

}  // namespace tapibench::cli
