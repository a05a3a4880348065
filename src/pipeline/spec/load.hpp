#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pipeline/spec/case.hpp"

namespace tapibench::spec {

/// What the command line changes in pipelines, as it was typed.
struct Overrides {
  Names inputs;       ///< [NAME=]FILE
  Names file_ranges;  ///< [NAME=]BLACK,WHITE
  Names sets;         ///< KEY=VALUE
  Names sweeps;       ///< KEY=A,B,C
  /// An image file's size, as WxH.
  std::function<std::string(const std::string& path)> size_of;
};

/// A pipeline as its author wrote it, with the overrides applied.
struct Document {
  std::string path;
  Node root;
};

/// Everything here throws InputError.
Document parse_document(const std::string& bytes, const std::string& path);
/// Reads pipeline files and folders of them.
std::vector<Document> load_documents(const Names& paths, const Overrides& overrides);
/// One case for each combination of the swept values. With `any_size`, each has its Sizing.
std::vector<Case> expand(const Document& document, bool any_size = false);
/// The cases of all the documents. Their ids must differ.
std::vector<Case> expand(const std::vector<Document>& documents, bool any_size = false);
/// The one case of a resolved spec.
Case parse_resolved(const std::string& json);
/// A parameter's value, as a pipeline would write it. It can name no buffer.
ops::Value parse_value(const ops::Param& param, const std::string& text);
/// How a pipeline writes these numbers, for a parameter that is no array and no text.
Node spell_value(const ops::Param& param, const std::vector<double>& numbers);

}  // namespace tapibench::spec
