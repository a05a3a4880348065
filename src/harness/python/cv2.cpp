#include "harness/python/cv2.hpp"

#include <opencv2/core.hpp>

#include "compiler/infer.hpp"
#include "pipeline/ops/call.hpp"

namespace tapibench::python {

namespace {

using ops::Kind;

const char* kind_name(Kind kind) {
  static const std::map<Kind, const char*> names = {
      {Kind::kInt, "int"},       {Kind::kReal, "real"},           {Kind::kBool, "bool"},
      {Kind::kEnum, "enum"},     {Kind::kDepth, "depth"},         {Kind::kSize, "size"},
      {Kind::kPoint, "point"},   {Kind::kScalar, "scalar"},       {Kind::kList, "list"},
      {Kind::kMatrix, "matrix"}, {Kind::kTransform, "transform"}, {Kind::kElement, "matrix"},
      {Kind::kMask, "image"},    {Kind::kImage, "image"}};
  return names.count(kind) != 0 ? names.at(kind) : "other";
}

/// A pipeline keeps `op` for the op's own name.
std::string name_in_cv2(const ops::Param& param) { return param.name == "operation" ? "op" : param.name; }

bool takes_list(const ops::Op& op) {
  const auto is_list = [](const ops::Function::Argument& argument) {
    return argument.type == "InputArrayOfArrays";
  };
  return op.operands.size() > 1 &&
         std::any_of(op.functions.begin(), op.functions.end(), [&](const ops::Function& function) {
           return std::any_of(function.arguments.begin(), function.arguments.end(), is_list);
         });
}

codec::Json describe_op(const ops::Op& op) {
  codec::Json params = codec::Json::object();
  for (const ops::Param& param : op.params)
    params[name_in_cv2(param)] = {{"name", param.name},
                                  {"kind", kind_name(param.kind)},
                                  {"may_vary", !param.sets_work()},
                                  {"sets_size", param.is_fixed}};
  codec::Json described = {
      {"module", op.module},
      {"params", params},
      {"takes_list", takes_list(op)},
      {"takes_scalars", op.takes_scalars},
      {"steps", op.tolerance.steps},
      {"may_differ_in_places", op.tolerance.share > 0 || op.tolerance.perimeter_share > 0},
      {"reads_neighbours", op.reads_neighbours},
      {"reads_result", op.reads_result || op.changed_operand() >= 0},
      {"masks_result", op.find("mask") >= 0 && !op.masks_input && holds_of(op.yields) == ops::Holds::kImage},
      {"gives_images", holds_of(op.yields) == ops::Holds::kImage},
      {"method", nullptr},
      {"getters", codec::Json::object()}};
  for (const ops::Function& function : op.functions) {
    if (function.role == ops::Function::Role::kMethod) described["method"] = function.name;
    if (function.role == ops::Function::Role::kSetter)
      described["getters"][function.arguments[0].name] = "g" + function.name.substr(1);
  }
  return described;
}

/// An operand is an image, or numbers in a row of doubles. The parameters follow, and then what the call
/// changes.
Message probe_message(const ops::Op& op, const compiler::Probe& probe) {
  Message message{
      {{"probe", op.name}, {"is_scalar", codec::Json::array()}, {"params", codec::Json::array()}}};
  for (const compiler::Probe::Operand& operand : probe.operands) {
    message.fields["is_scalar"].push_back(operand.pixels.empty());
    message.arrays.push_back(operand.pixels.empty() ? cv::Mat(operand.numbers, true) : operand.pixels);
  }
  for (size_t i = 0; i < probe.values.size(); ++i) {
    const ops::Value& value = probe.values[i];
    if (value.is_none()) continue;
    message.fields["params"].push_back(name_in_cv2(op.params[i]));
    message.arrays.push_back(op.params[i].is_array() ? ops::literal(op.params[i], value)
                                                     : cv::Mat(value.numbers, true));
  }
  if (probe.earlier) message.arrays.push_back(probe.earlier->pixels);
  return message;
}

}  // namespace

codec::Json describe_ops() {
  codec::Json all = codec::Json::object();
  for (const ops::Op& op : ops::catalogue()) {
    if (compiler::has_rule(op.name) && op.group != ops::kNumPyGroup) all[op.name] = describe_op(op);
  }
  return all;
}

compiler::Reference reference_through(Channel& channel) {
  return [&channel](const ops::Op& op, const compiler::Probe& probe) -> std::optional<cv::Mat> {
    channel.send(probe_message(op, probe));
    const Message reply = channel.receive();
    if (reply.fields.contains("error"))
      throw cv::Exception(cv::Error::StsBadArg, reply.fields.at("error"), "", "", 0);
    return reply.arrays.empty() ? std::nullopt : std::optional(reply.arrays[0]);
  };
}

}  // namespace tapibench::python
