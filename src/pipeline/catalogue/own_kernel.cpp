#include "core/base/text.hpp"
#include "pipeline/catalogue/declare.hpp"
#include "pipeline/ops/kernel_types.hpp"

namespace tapibench::ops {

namespace {

void run_own_kernel(Call& c) {
  if (c.results[0].umat == nullptr) {  // Only the shape is known on Mat.
    const cv::Size size = c.size("size").empty() ? c.array("like").size() : c.size("size");
    const int type = c.integer("type") < 0 ? c.array("like").type() : c.integer("type");
    for (const Slot& result : c.results) {
      result.mat->create(size, type);
      result.mat->setTo(0);
    }
    return;
  }
  if (!c.kept.object)
    c.kept.object =
        std::make_shared<helpers::OwnKernel>(c.text("source"), c.text("entry"), c.text("options"));
  std::vector<cv::UMat> inputs;
  std::vector<cv::UMat*> outputs;
  std::vector<helpers::KernelValue> values;
  for (const Slot& operand : c.operands) inputs.push_back(*operand.umat);
  for (const Slot& result : c.results) outputs.push_back(result.umat);
  const Names types = split(c.text("args"), ' ');
  for (const double number : c.list("args")) {
    values.push_back(find_kernel_type(types[values.size()])->make(number));
  }
  static_cast<const helpers::OwnKernel*>(c.kept.object.get())
      ->run(inputs, outputs, c.array("like").getUMat(), c.size("size"), c.integer("type"), values,
            c.size("global"), c.size("local"));
}

}  // namespace

Op own_kernel_op() {
  Op op("kernel",
        "Runs an OpenCL kernel of your own. Mat runs the stage in `same_as`, which it is checked against.");
  op.is_own_kernel = true;
  return op.reading({"src", "src2", "src3", "src4", "src5", "src6", "src7", "src8"}, 7)
      .writing({"dst", "dst2", "dst3", "dst4"}, 3)
      .with({{"source", Kind::kFile},
             {"entry", Kind::kText, "none"},
             {"options", Kind::kText, "none"},
             {"like", Kind::kImage, "none"},
             extent("size"),
             {"type", Kind::kType, "-1"},
             {"args", Kind::kKernelValues, "none"},
             extent("global"),
             extent("local"),
             {"digest", Kind::kText, "none"}})
      .calls(run_own_kernel,
             "if (!{kept}) {kept} = std::make_shared<OwnKernel>({source}, {entry}, {options});\n    "
             "static_cast<OwnKernel*>({kept}.get())->run({{ins}}, {{outs}}, {like}, {size}, {type}, {args}, "
             "{global}, {local})");
}

}  // namespace tapibench::ops
