tapibench_library(. PUBLIC tapibench::stats tapibench::spec PRIVATE boost::headers nlohmann_json::nlohmann_json)
# A library of its own, since `accelerate` takes it into a user's program, where the rest has no place.
tapibench_library(checks TIMED PUBLIC tapibench::ops)
