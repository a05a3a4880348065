#include <map>

#include "compiler/codegen/render.hpp"

namespace tapibench::compiler {

namespace {

/// PoCL's abs takes a vector apart, so it is not used.
Dialect::Vectors opencl_vectors() {
  Dialect::Vectors made{};
  made.spellings = {{Opcode::kDivide, "nearest_quotient{3}({0}, {1})", Type::kFloat},
                    {Opcode::kSqrt, "nearest_root{3}({0})", Type::kFloat},
                    {Opcode::kMin, "min({0}, {1})", Type::kInt},
                    {Opcode::kMin, "fmin({0}, {1})"},
                    {Opcode::kMax, "max({0}, {1})", Type::kInt},
                    {Opcode::kMax, "fmax({0}, {1})"},
                    {Opcode::kAbs, "max({0}, -{0})", Type::kInt},
                    {Opcode::kAbs, "fabs({0})"},
                    {Opcode::kRound, "convert_int{3}_sat_rte({0})"},
                    {Opcode::kToFloat, "convert_float{3}_rte({0})"},
                    {Opcode::kToDouble, "convert_double{3}({0})"},
                    {Opcode::kAsFloat, "as_float{3}({0})"},
                    {Opcode::kAsInt, "as_int{3}({0})"}};
  made.lanes = {"uchar", "char", "ushort", "short", "int", "uint", "float", "double"};
  made.convert = "convert_{0}({1})";
  made.reinterpret = "as_{0}({1})";
  made.mask_of_truth = "-(int){0}";
  made.mask_for_doubles = "convert_long{1}({0})";
  made.unaligned_name = "{0}{1}_at{2}";
  made.unaligned_load = "read_{0}({1})";
  made.unaligned_store = "write_{0}({1}, {2})";
  made.bounded_load = "load_{0}({1}, {2}, {3})";
  made.bounded_store = "store_{0}({1}, {2}, {3}, {4})";
  made.define_unaligned = "DEFINE_UNALIGNED({0}, {1}, {2})";
  made.define_bounded = "DEFINE_BOUNDED({0}, {1}, {2})";
  made.define_rounding = "DEFINE_ROUNDING({0})";
  made.files = {{{"unaligned_on_gpu.cl", "vectors.cl"}, {"unaligned_on_cpu.cl", "vectors.cl"}}};
  return made;
}

Dialect::Vectors plain_vectors() {
  Dialect::Vectors made{};
  made.lanes = {"u8", "i8", "u16", "i16", "i32", "u32", "f32", "f64"};
  made.convert = made.reinterpret = "{0}({1})";
  made.mask_of_truth = made.mask_for_doubles = "{0}";
  made.unaligned_name = "{0}x{1}";
  made.unaligned_load = "load({1})";
  made.unaligned_store = "store({1}, {2})";
  made.bounded_load = "load_within({1}, {2}, {3})";
  made.bounded_store = "store_within({1}, {2}, {3}, {4})";
  made.define_unaligned = made.define_bounded = made.define_rounding = "";
  return made;
}

Dialect common_to_devices() {
  Dialect made{};
  made.spellings = {// Only unsigned overflow is defined.
                    {Opcode::kAdd, "(int)((uint){0} + (uint){1})", Type::kInt, true},
                    {Opcode::kSubtract, "(int)((uint){0} - (uint){1})", Type::kInt, true},
                    {Opcode::kMultiply, "(int)((uint){0} * (uint){1})", Type::kInt, true},
                    {Opcode::kDivide, "(int)((uint){0} / (uint){1})", Type::kInt},
                    {Opcode::kRemainder, "(int)((uint){0} % (uint){1})"},
                    {Opcode::kMin, "min({0}, {1})", Type::kInt},
                    {Opcode::kMin, "fmin({0}, {1})"},
                    {Opcode::kMax, "max({0}, {1})", Type::kInt},
                    {Opcode::kMax, "fmax({0}, {1})"},
                    {Opcode::kAbs, "(int)abs({0})", Type::kInt},
                    {Opcode::kAbs, "fabs({0})"},
                    {Opcode::kToDouble, "(double){0}"}};
  made.types = {"int", "float", "bool", "double"};
  made.elements = {"uchar", "ushort", "short", "int", "float"};
  made.vector_type = "{0}{1}";
  return made;
}

}  // namespace

const Dialect& opencl_dialect() {
  static const Dialect dialect = [] {
    Dialect made = common_to_devices();
    made.spellings.insert(made.spellings.end(),
                          {{Opcode::kDivide, "nearest_quotient({0}, {1})", Type::kFloat},
                           {Opcode::kSqrt, "nearest_root({0})", Type::kFloat},
                           {Opcode::kRound, "convert_int_sat_rte({0})"},
                           {Opcode::kToFloat, "convert_float_rte({0})"}});
    made.spaces = {"__global", "__local", "__private"};
    made.vector = "({0})({1})";
    made.lane = "{0}.s{1}";
    made.kernel = "__kernel void {0}({1})";
    made.image = "__global {0}uchar* restrict {1}";
    made.room = "{0} int4 {1}_room[{2}];\n  {0} uchar* const {1} = ({0} uchar*){1}_room;";
    made.access = "*({0} {1}*)({2} + {3})";
    made.atomic_add = "atomic_add(&{0}, {1})";
    made.atomic_min = "atomic_min(&{0}, {1})";
    made.barrier = "barrier(CLK_LOCAL_MEM_FENCE)";
    made.group = "(int)get_group_id(0)";
    made.item = "(int)get_local_id(0)";
    made.items = "(int)get_local_size(0)";
    made.support = {{"prelude.cl"},
                    {"fp64.cl", std::nullopt, Type::kDouble},
                    {"rounding.cl", Opcode::kDivide, Type::kFloat},
                    {"rounding.cl", Opcode::kSqrt, Type::kFloat}};
    made.vectors = opencl_vectors();
    return made;
  }();
  return dialect;
}

const Dialect& cuda_dialect() {
  static const Dialect dialect = [] {
    Dialect made = common_to_devices();
    made.spellings.insert(made.spellings.end(), {{Opcode::kRound, "nearest_int({0})"},
                                                 {Opcode::kToFloat, "(float){0}"},
                                                 {Opcode::kAsFloat, "__int_as_float({0})"},
                                                 {Opcode::kAsInt, "__float_as_int({0})"}});
    made.spaces = {"", "__shared__", ""};
    made.vector = "make_{0}({1})";
    made.lane = "LANE_{1}({0})";
    made.kernel = "extern \"C\" __global__ void {0}({1})";
    made.image = "{0}uchar* __restrict__ {1}";
    made.room = "{0} int4 {1}_room[{2}];\n  uchar* const {1} = (uchar*){1}_room;";
    made.access = "*({1}*)({2} + {3})";
    made.atomic_add = "atomicAdd(&{0}, {1})";
    made.atomic_min = "atomicMin(&{0}, {1})";
    made.barrier = "__syncthreads()";
    made.group = "(int)blockIdx.x";
    made.item = "(int)threadIdx.x";
    made.items = "(int)blockDim.x";
    made.support = {{"prelude.cu"}};
    made.vectors.lanes = opencl_vectors().lanes;  // A tile's loads are vectors too.
    return made;
  }();
  return dialect;
}

const Dialect& plain_dialect() {
  static const Dialect dialect = [] {
    Dialect made{};
    made.types = {"int", "float", "bool", "double"};
    made.elements = {"u8", "u16", "i16", "i32", "f32"};
    made.spaces = {"global", "local", "private"};
    made.vector_type = "{0}x{1}";
    made.vector = "{0}({1})";
    made.lane = "{0}[{1}]";
    made.kernel = "kernel {0}({1})";
    made.image = "{0}image {1}";
    made.room = "{0} {1}[{2} x 16 bytes];";
    made.access = "{2}[{3}]";
    made.atomic_add = "atomic {0} += {1}";
    made.atomic_min = "atomic {0} min= {1}";
    made.barrier = "barrier";
    made.group = "group";
    made.item = "own_item";
    made.items = "items";
    made.vectors = plain_vectors();
    return made;
  }();
  return dialect;
}

std::string kernel_file(const std::string& name) {
  static const std::map<std::string, const char*> files = {
#include "kernel_files.inc"
  };
  return files.at(name);
}

}  // namespace tapibench::compiler
