#pragma once

#include <vector>

#include "pipeline/spec/load.hpp"

namespace tapibench::spec {

/// Rewrites the documents as the options ask. One that no document uses is an InputError.
void apply_overrides(std::vector<Document>& documents, const Overrides& overrides);

/// A pipeline's parameters, with each swept one at its first value.
Node first_values(const Node& root);

}  // namespace tapibench::spec
