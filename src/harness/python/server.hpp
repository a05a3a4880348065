#pragma once

#include "core/os/file.hpp"
#include "core/os/process.hpp"
#include "pipeline/spec/load.hpp"

namespace tapibench::python {

using LoadSpecs = std::function<std::vector<spec::Document>(Names, spec::Overrides)>;

/// Answers the Python package until it closes its pipes.
void serve(const os::File& in, const os::File& out, const os::Environment& environment,
           const LoadSpecs& load_specs);

}  // namespace tapibench::python
