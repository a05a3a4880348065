#pragma once

#include <functional>

#include "pipeline/spec/load.hpp"
#include "pipeline/spec/shapes.hpp"
#include "result/result.hpp"

namespace tapibench::tune {

enum class Goal { kResident, kEndToEnd };

/// A pipeline at one point of the search.
struct Draft {
  spec::Document document;  ///< With every stage's name, `in` and `out`, and the outputs, written out.
  spec::Case pipeline;
  result::Case measured;
  spec::Shapes shapes;
};

/// A change that may make a pipeline faster on UMat, and should leave its outputs as they are.
struct Remedy {
  std::string what;
  std::string how;  ///< The C++, or the setting, that applies it.
  std::function<void(spec::Node& root)> apply;
};

/// Those that fit a draft, in the order in which to try them: large costs first, since they hide small ones.
/// `mat` has the original's stage times on Mat.
std::vector<Remedy> remedies_for(const Draft& draft, const result::Lane& mat, Goal goal);

/// Those that replace a stage which fell back by several that give the same pixels.
std::vector<Remedy> rewrites_for(const Draft& draft);
/// Whether `part` is `stage`, or one of the stages that a rewrite has put before it.
bool is_part_of(const std::string& part, const std::string& stage);
size_t position_of(const spec::Node& root, const std::string& stage);

/// The document of one case, made ready to edit and to save anywhere. Its parameters stay parameters.
spec::Document spelled_out(const spec::Document& document, const spec::Case& pipeline);

}  // namespace tapibench::tune
