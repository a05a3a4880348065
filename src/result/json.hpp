#pragma once

#include <string>
#include <vector>

#include "result/result.hpp"

namespace tapibench::result {

std::string to_json(const Result& result);
/// These ignore unknown fields, and throw InputError for a file that is truncated, foreign or of a newer
/// format.
Result from_json(const std::string& text, const std::string& source);
/// Whether the file starts as a result does.
bool is_result(const std::string& path);
/// Files, and folders of them.
std::vector<Result> read_results(const Names& paths);
/// What `tapibench check --json` prints: each case's id, pipeline, params and spec.
std::string specs_to_json(const std::vector<Case>& cases);
/// What `tapibench devices --json` prints.
std::string to_json(const device::Survey& survey, const std::vector<device::Abilities>& abilities,
                    const device::OpenCv& opencv);

RawJson to_raw_json(const std::vector<NearbyCall>& calls);

}  // namespace tapibench::result
