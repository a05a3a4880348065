#include "harness/python/channel.hpp"

#include <system_error>

#include "pipeline/ops/param.hpp"

namespace tapibench::python {

int type_named(const std::string& name) {
  const size_t channels_at = name.find('C') + 1;
  for (const int depth : ops::depths()) {
    if (ops::depth_name(depth) + "C" == name.substr(0, channels_at))
      return CV_MAKETYPE(depth, std::stoi(name.substr(channels_at)));
  }
  throw std::runtime_error("there is no type " + name);
}

void Channel::read(char* into, size_t size) {
  size_t done = unread_.copy(into, size);
  unread_.erase(0, done);
  while (done < size) {
    const size_t more = in_.read(into + done, size - done);
    if (more == 0) throw Closed{};
    done += more;
  }
}

Message Channel::receive() {
  constexpr size_t kPieceBytes = 1 << 16;
  while (unread_.find('\n') == std::string::npos) {
    std::string piece(kPieceBytes, '\0');
    piece.resize(in_.read(piece.data(), piece.size()));
    if (piece.empty()) throw Closed{};
    unread_ += piece;
  }
  const size_t end = unread_.find('\n');
  Message message{codec::Json::parse(unread_.substr(0, end))};
  unread_.erase(0, end + 1);
  for (const codec::Json& shape : message.fields.at("arrays")) {
    cv::Mat& array = message.arrays.emplace_back(shape.at("rows").get<int>(), shape.at("cols").get<int>(),
                                                 type_named(shape.at("type")));
    read(array.ptr<char>(), array.total() * array.elemSize());
  }
  return message;
}

void Channel::send(Message message) const {
  codec::Json& shapes = message.fields["arrays"] = codec::Json::array();
  for (cv::Mat& array : message.arrays) {
    shapes.push_back({{"rows", array.rows},
                      {"cols", array.cols},
                      {"type", ops::type_name(array.type())},
                      {"has_gaps", !array.empty() && !array.isContinuous()}});
    if (!array.isContinuous()) array = array.clone();
  }
  try {
    out_.write(codec::compact(message.fields) + "\n");
    for (const cv::Mat& array : message.arrays)
      out_.write({reinterpret_cast<const char*>(array.data), array.total() * array.elemSize()});
  } catch (const std::system_error&) {
    throw Closed{};
  }
}

}  // namespace tapibench::python
