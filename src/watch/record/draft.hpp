#pragma once

// The parts that make a Recording. Only this folder uses them.

#include "watch/record/recording.hpp"

namespace tapibench::watch {

/// What the set-up and the frame's stages both add to.
class Draft {
 public:
  Draft(const Log& its_log, const SeriesTrace& its_trace) : log(its_log), trace(its_trace) {}

  const Log& log;
  const SeriesTrace& trace;
  Recording made;
  std::map<uint64_t, std::string> objects;  ///< By number: the names of those that several stages share.

  std::string unique(const std::string& name);
  /// The program's variable for this use, or else `otherwise`; made unique.
  std::string name_for(const StageCall& call, size_t use, const std::string& otherwise,
                       const std::string& prefix = {});
  std::string name_for_result(const StageCall& call, size_t result, const std::string& prefix = {});
  cv::Mat pixels(const Value& value) const { return log.pixels(trace.subject.strand.first, value); }
  std::string add_constant(const std::string& name, const Use& content);
  /// For an op that needs its output to exist, though it overwrites all of it.
  std::string add_scratch(const std::string& name, const Use& like);

  /// A use that is the same in every frame, as a pipeline writes it: null if it is the parameter's default,
  /// and nothing if it needs a buffer. Throws Inexpressible.
  std::optional<spec::Node> literal(const StageCall& call, size_t use, const Value& value) const;
  /// `spell` gives each operand and parameter that is there.
  spec::Node stage_for(const StageCall& call, const std::function<spec::Node(size_t use)>& spell,
                       const std::function<Names()>& results) const;

 private:
  void scale_places(const StageCall& call, spec::Node& stage) const;

  Names names_ = {"none", "null", "true",  "false", "min",   "max", "abs",
                  "pi",   "size", "floor", "ceil",  "round", "sqrt"};
};

/// Makes, by `once` stages, the images that the program made before or in its first frame.
class SetUp {
 public:
  explicit SetUp(Draft& draft) : draft_(draft) {}

  /// In the first frame, this input has that identity.
  void add_input(uint64_t identity, const std::string& name) { inputs_[identity] = made_[identity] = name; }
  /// Whether stages can make it, and do not merely copy it.
  bool can_make(const Use& use) const {
    return draft_.trace.makers.count(use.identity) != 0 && can_give(use, 0);
  }
  /// Whether they can, and it then follows from an input's first frame.
  bool follows_input(const Use& use) const { return can_give(use, 0) && reaches_input(use); }
  /// Gives its buffer's name. `reader` is the call that reads it, at `use`.
  std::string make(const StageCall& reader, size_t use, const Use& content, const std::string& prefix = {});
  /// A background model that several calls feed, before the loop or in it, is one object in the pipeline too.
  /// The calls before the loop are repeated only if the pipeline `starts_with_program`.
  void share_objects(bool starts_with_program);

 private:
  /// Whether stages can give a call all that it reads.
  bool can_repeat(const StageCall& call, int depth = 0) const;
  /// Adds it as a stage, after those that make what it reads. `prefix` goes before the new buffers' names.
  void repeat(const StageCall& call, const std::string& prefix);
  bool can_give(const Use& use, int depth) const;
  bool reaches_input(const Use& use) const;

  Draft& draft_;
  std::map<uint64_t, std::string> inputs_;
  std::map<uint64_t, std::string> made_;
  mutable std::map<uint64_t, bool> givable_;
  mutable std::map<uint64_t, bool> reaching_;
};

}  // namespace tapibench::watch
