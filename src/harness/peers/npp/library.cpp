// NVIDIA's NPP: its device, its stream and its memory.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <opencv2/core/ocl.hpp>
#include <stdexcept>

#include "core/os/interposing.hpp"
#include "harness/peers/npp/npp.hpp"

namespace tapibench::peer::npp {
namespace {

View allocate(NppiSize size, int type, Stage::Blocks& blocks) {
  void* memory = nullptr;
  size_t step = 0;
  check(cudaMallocPitch(&memory, &step, static_cast<size_t>(CV_ELEM_SIZE(type)) * size.width, size.height));
  blocks.emplace_back(memory, cudaFree);
  return {static_cast<Npp8u*>(memory), static_cast<int>(step), size, CV_MAT_CN(type)};
}

void* allocate_pinned(size_t bytes, Stage::Blocks& blocks) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes));
  return blocks.emplace_back(memory, cudaFreeHost).get();
}

struct DeviceImage : Image {
  DeviceImage(cv::Size image_size, int image_type, View memory, cudaStream_t queue)
      : Image(image_size, image_type), view(memory), stream(queue) {}

  void upload(const cv::Mat& from) override {
    check(cudaMemcpy2DAsync(view.data, view.step, from.data, from.step, from.step, from.rows,
                            cudaMemcpyHostToDevice, stream));
  }
  void download(cv::Mat& into) override {
    check(cudaMemcpy2DAsync(into.data, into.step, view.data, view.step, into.step, into.rows,
                            cudaMemcpyDeviceToHost, stream));
  }

  View view;
  cudaStream_t stream;
};

/// CUDA's number for the bound device. One of OpenCL's is found by its place on the PCI bus.
int cuda_device(cudaDeviceProp& properties) {
  constexpr cl_device_info kPciBusNv = 0x4008;
  if (!cv::ocl::useOpenCL()) {
    int bound = 0;
    check(cudaGetDevice(&bound));
    check(cudaGetDeviceProperties(&properties, bound));
    return bound;
  }
  const cv::ocl::Device& device = cv::ocl::Device::getDefault();
  if (!device.isNVidia())
    throw std::runtime_error("NPP needs an NVIDIA GPU, and this device is " + device.name());
  int count = 0;
  check(cudaGetDeviceCount(&count));
  cl_uint bus = 0;
  const auto get_info = reinterpret_cast<decltype(&clGetDeviceInfo)>(os::first_symbol("clGetDeviceInfo"));
  const bool has_bus = get_info != nullptr && get_info(static_cast<cl_device_id>(device.ptr()), kPciBusNv,
                                                       sizeof bus, &bus, nullptr) == CL_SUCCESS;
  for (int index = 0; index < count && has_bus; ++index) {
    check(cudaGetDeviceProperties(&properties, index));
    if (properties.pciBusID == static_cast<int>(bus)) return index;
  }
  throw std::runtime_error("CUDA does not list " + device.name() + "; check CUDA_VISIBLE_DEVICES");
}

class Npp : public Library {
 public:
  Npp() {
    cudaDeviceProp device{};
    context_.nCudaDeviceId = cuda_device(device);
    check(cudaSetDevice(context_.nCudaDeviceId));
    context_.nStreamFlags = cudaStreamNonBlocking;
    check(cudaStreamCreateWithFlags(&context_.hStream, context_.nStreamFlags));
    context_.nMultiProcessorCount = device.multiProcessorCount;
    context_.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context_.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context_.nSharedMemPerBlock = device.sharedMemPerBlock;
    context_.nCudaDevAttrComputeCapabilityMajor = device.major;
    context_.nCudaDevAttrComputeCapabilityMinor = device.minor;
    rules_.merge(neighbourhood_rules());
  }
  ~Npp() override { cudaStreamDestroy(context_.hStream); }

  std::unique_ptr<Image> make_image(cv::Size size, int type) override {
    return std::make_unique<DeviceImage>(size, type, allocate({size.width, size.height}, type, blocks_),
                                         context_.hStream);
  }
  cv::Mat make_frame(cv::Size size, int type) override {
    return {size, type, allocate_pinned(static_cast<size_t>(CV_ELEM_SIZE(type)) * size.area(), blocks_)};
  }
  Ways ways(const Call& call) override {
    const auto rule = rules_.find(call.op);
    Ways found = rule != rules_.end() ? rule->second(Stage(call, context_, blocks_)) : Ways{};
    check(cudaDeviceSynchronize());  // Their tables were copied on another stream.
    return found;
  }
  void finish() override { check(cudaStreamSynchronize(context_.hStream)); }

 private:
  NppStreamContext context_{};
  Stage::Blocks blocks_;
  Rules rules_ = pointwise_rules();
};

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

void check(NppStatus status) {
  // Those above 0 are warnings.
  if (status < 0)
    throw std::runtime_error("NPP gave the status " + std::to_string(status) + "; see nppdefs.h");
}

View Stage::in(size_t index) const { return static_cast<const DeviceImage*>(inputs[index])->view; }
View Stage::out(size_t index) const { return static_cast<const DeviceImage*>(outputs[index])->view; }
View Stage::scratch(NppiSize size, int type) const { return allocate(size, type, blocks_); }
void* Stage::pinned(size_t bytes) const { return allocate_pinned(bytes, blocks_); }

Npp8u* Stage::scratch(size_t bytes) const {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes + 1));
  return static_cast<Npp8u*>(blocks_.emplace_back(memory, cudaFree).get());
}

}  // namespace tapibench::peer::npp

void tapibench_open_peer_1(std::unique_ptr<tapibench::peer::Library>& library) {
  library = std::make_unique<tapibench::peer::npp::Npp>();
}
