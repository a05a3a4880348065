tapibench_library(. PUBLIC tapibench::device tapibench::stats tapibench::spec PRIVATE nlohmann_json::nlohmann_json)
