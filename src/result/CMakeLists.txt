tapibench_library(. PUBLIC tapibench::stats tapibench::spec PRIVATE nlohmann_json::nlohmann_json)
