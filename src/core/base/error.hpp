#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace tapibench {

/// A place in a user's file. Lines and columns count from 1; 0 means the whole file.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;

  std::string str() const {
    return line > 0 ? file + ":" + std::to_string(line) + ":" + std::to_string(column) : file;
  }
};

/// Something that the user gave is wrong: an option, a pipeline, an image or a result file.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message) : std::runtime_error(message) {}
  InputError(const Location& where, const std::string& message)
      : std::runtime_error(where.str() + ": " + message), where_(std::make_shared<Location>(where)) {}

  Location where() const { return where_ ? *where_ : Location{}; }

 private:
  std::shared_ptr<const Location> where_;  ///< Shared, so that copying the exception cannot throw.
};

/// The device that the user asked for is not there.
class DeviceMissing : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tapibench
