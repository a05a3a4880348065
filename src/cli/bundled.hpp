#pragma once

#include "pipeline/spec/load.hpp"

namespace tapibench::cli {

/// The files of the pipelines that come with the program.
Names bundled_files();

/// As spec::load_documents, but a word that is no file here may name a bundled pipeline.
std::vector<spec::Document> load_specs(Names specs, spec::Overrides overrides);

}  // namespace tapibench::cli
