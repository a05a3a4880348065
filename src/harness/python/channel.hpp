#pragma once

#include <opencv2/core/mat.hpp>

#include "core/base/codec.hpp"
#include "core/os/file.hpp"

namespace tapibench::python {

struct Message {
  codec::Json fields = codec::Json::object();
  std::vector<cv::Mat> arrays;
};

/// The Python process has closed its pipes.
struct Closed {};

/// The pipes to python/tapibench/_server.py. A message is a line of JSON, and then the rows of each array
/// that its field "arrays" lists.
class Channel {
 public:
  Channel(const os::File& in, const os::File& out) : in_(in), out_(out) {}

  Message receive();
  void send(Message message) const;

 private:
  void read(char* into, size_t size);

  const os::File& in_;
  const os::File& out_;
  std::string unread_;
};

/// The type that `ops::type_name` writes so, of any count of channels.
int type_named(const std::string& name);

}  // namespace tapibench::python
