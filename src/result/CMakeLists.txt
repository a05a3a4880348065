tapibench_library(. PUBLIC tapibench::stats tapibench::spec PRIVATE boost::headers nlohmann_json::nlohmann_json)
