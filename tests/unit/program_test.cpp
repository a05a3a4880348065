// Programs as data, and the statements that their kernels are rendered from.
#include <gtest/gtest.h>

#include "compiler/codegen/passes.hpp"
#include "compiler/codegen/render.hpp"
#include "compiler/compiler.hpp"
#include "harness/translate/case_graph.hpp"
#include "parse_all.hpp"
#include "runtime/executor.hpp"
#include "runtime/program_text.hpp"

namespace tapibench::compiler {
namespace {

/// It takes any size, has an argument, and leaves a stage to OpenCV.
runtime::Program sample_program() {
  const spec::Case pipeline = spec::expand(spec::parse_document(R"yaml(
params: {size: 64x48}
inputs: {'a "b")program': {generate: noise, size: $size, type: 8UC1}}
arguments: {level: {type: real, values: [9]}}
stages: [{op: resize, dsize: [$size.w - 10, 7]}, {op: threshold, thresh: 2*level, maxval: 1, type: BINARY}, {op: distanceTransform, distanceType: L1, maskSize: 3, dstType: 8U}])yaml",
                                                                "p.yaml"),
                                           true)
                                  .at(0);
  const spec::Shape small{54, 7, CV_8UC1};
  const translate::CaseGraph graph = translate::graph_of(
      pipeline, {{{64, 48, CV_8UC1}, {1, 1, CV_64FC1}}, {{small}, {small}, {small}}}, {true});
  const Compiler compiler(graph.graph, {});
  return compiler.build(compiler.default_schedule({})).program;
}

TEST(SavedProgram, LoadsAsItWas) {
  const runtime::SavedProgram saved = runtime::save(sample_program());
  const runtime::Program loaded = runtime::load(saved);
  EXPECT_EQ(runtime::save(loaded).text, saved.text);
  EXPECT_EQ(loaded.slots[0].name, "a \"b\")program");
  EXPECT_EQ(saved.text.find(')'), std::string::npos);
  EXPECT_EQ(loaded.launches.size(), 1U);
}

TEST(SavedProgram, IsRefusedIfItIsOfAnotherVersionOrDamaged) {
  const runtime::SavedProgram saved = runtime::save(sample_program());
  const auto refusal = [](const runtime::SavedProgram& changed) -> std::string {
    try {
      runtime::load(changed);
      return "";
    } catch (const std::runtime_error& error) {
      return error.what();
    }
  };
  runtime::SavedProgram newer = saved;
  newer.text.insert(newer.text.find(' ') + 1, "9");
  EXPECT_NE(refusal(newer).find("is of version 9"), std::string::npos);
  EXPECT_NE(refusal({saved.text.substr(0, saved.text.size() / 2), saved.sources}).find("damaged"),
            std::string::npos);
  EXPECT_NE(refusal({saved.text, {}}).find("damaged"), std::string::npos);
}

/// It has no pixels, and only writes down what it is asked to do.
struct ListingDevice {
  struct Image {
    runtime::Layout layout;
  };
  using HostImage = Image;
  struct Kernel {
    Kernel(const std::string& /*name*/, const std::string& /*source*/, int /*group_size*/) {}
    static void launch(size_t /*groups*/, const std::vector<runtime::ImageArgument<Image>>& /*images*/,
                       const std::vector<runtime::NumberArgument>& numbers) {
      launched.clear();
      for (const runtime::NumberArgument& number : numbers) launched.insert(number.value);
    }
  };
  static inline std::set<double> launched;
  int allocations = 0;
  int uploads = 0;

  Image allocate(const runtime::Layout& layout) {
    ++allocations;
    return {layout};
  }
  static Image allocate_on_host(const runtime::Layout& layout) { return {layout}; }
  static Image without_parent(const Image& image) { return image; }
  static void upload(const Image& from, Image& to) { to = from; }
  static void download(const Image& from, Image& to) { to = from; }
  void upload_bytes(const void* /*bytes*/, Image& /*image*/) { ++uploads; }
  static void retire(const Image& /*image*/) {}
  static runtime::Layout shape_of(const Image& image) { return image.layout; }
  static Image part_of(const Image& image, int /*x*/, int /*y*/, int /*cols*/, int /*rows*/) { return image; }
  static bool is_same(const Image& a, const Image& b) { return a.layout.has_shape_of(b.layout); }
  static bool can_address(const Image& /*image*/, int /*alignment*/, bool /*must_be_whole*/) { return true; }
  static void copy(const Image& from, Image& to) { to = from; }
  static void zero(Image& /*image*/) {}
  static const void* download_bytes(const Image& /*image*/) { return nullptr; }
  static void refuse(const std::string& message) { throw std::invalid_argument(message); }
};

TEST(Executor, RunsOnAnyDeviceAndRedoesOnlyWhatFollowsFromANewSize) {
  ListingDevice device;
  runtime::Executor<ListingDevice> executor(runtime::load(runtime::save(sample_program())), device);
  int called_with_width = 0;
  const auto frame = [&](double width, double level) {
    device = {};
    executor.slots().values.set_numbers(executor.program().inputs[0].slot, {width, 48});
    executor.slots().values.set_numbers(executor.program().inputs[1].slot, {level});
    executor.run(0, executor.program().steps.size(), [&](int /*call*/, auto& operands) {
      called_with_width = operands.reads[0].host_image.layout.cols;
      operands.results[0].host_image = operands.reads[0].host_image;
    });
    executor.slots().take_back_lent_images();
  };
  frame(64, 9);
  frame(64, 100.3);
  EXPECT_EQ(device.allocations + device.uploads, 0);
  EXPECT_EQ(ListingDevice::launched.count(200), 1U);
  frame(333, 100.3);
  EXPECT_EQ(device.uploads, 1);  // The columns' table. The rows' is as it was.
  EXPECT_EQ(called_with_width, 323);
  EXPECT_THROW(frame(10, 1), std::invalid_argument);
}

/// A kernel with an image to read, one to write and some local memory.
struct KernelStatements : testing::Test {
  KernelCode code{"k"};
  const int source = code.add_memory({"in", Memory::Space::kGlobal, false});
  const int target = code.add_memory({"out"});
  const Expr index = code.add_variable("i", {0, 63});

  KernelStatements() {
    code.group = code.add_variable("group", {0, 9});
    code.item = code.add_variable("item", {0, 9});
    code.items = code.add_variable("items", {1, 9});
  }
  Straight store(int memory, const Expr& value) const {
    return {{Store{memory, index * 4, Element::kInt32, {value}}}};
  }
  std::string complaint(const Statements& body) {
    code.body = body;
    try {
      verify(code);
      return "";
    } catch (const std::logic_error& error) {
      return error.what();
    }
  }
};

TEST_F(KernelStatements, AreRenderedInEachDialectAfterThePasses) {
  const Expr gain = code.pool->number({}, Type::kInt, {0, 9}, Varies::kWithCall, 1) * 3 + 1;
  const Expr vector = code.load(source, index * 16, Element::kInt32, 4);
  const Expr lane = code.pool->add({Opcode::kLane, Type::kInt, Lane{2}, Range::all(Type::kInt)}, {vector});
  code.body = {Loop{index, 64, true, {store(target, lane & gain)}}};
  narrow_loads(code);
  hoist_uniform_values(code);
  name_values(code);
  verify(code);
  EXPECT_EQ(render(code, plain_dialect()), R"(kernel k(
    const image in,
    image out,
    int number0) {
  for (int i = own_item; i < 64; i += items) {
    const int v0 = in[((i * 16) + 8)];
    out[(i * 4)] = i32((number0 & v0));
  }
}
)");
  EXPECT_NE(
      render(code, opencl_dialect()).find("const int v0 = *(__global const int*)(in + ((i * 16) + 8));"),
      std::string::npos);
}

TEST_F(KernelStatements, ThatAreIllFormedAreRefused) {
  const auto in_loop = [&](const Statement& statement) {
    return complaint({Loop{index, 64, true, {statement}}});
  };
  const auto says = [](const std::string& text, const char* words) {
    return text.find(words) != std::string::npos;
  };
  EXPECT_EQ(in_loop(store(target, 1)), "");
  EXPECT_TRUE(says(complaint({store(target, 1)}), "without a value"));
  EXPECT_TRUE(says(in_loop(store(source, 1)), "only to be read"));
  EXPECT_TRUE(says(in_loop(store(target, 1.5F)), "wrong type"));
  EXPECT_TRUE(says(in_loop(store(target, code.load(source, 0, Element::kInt32, 2) + index)),
                   "vector is used as one value"));
  EXPECT_TRUE(
      says(in_loop(store(target, code.pool->add({Opcode::kRead, Type::kInt, Read{}, {0, 9}}, {0, 0}))),
           "func is still read"));
  EXPECT_TRUE(says(in_loop(Straight{{Assign{index, 1}}}), "constant is assigned"));
  EXPECT_TRUE(says(in_loop(Let{index, 1}), "bound twice"));
  EXPECT_TRUE(says(in_loop(Barrier{}), "barrier"));
  EXPECT_TRUE(says(complaint({If{code.item < 3, {Barrier{}}}}), "barrier"));
}

}  // namespace
}  // namespace tapibench::compiler
