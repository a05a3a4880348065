// Builds files of OpenCL C on the first device, and runs nothing. bench/counts.py reads what the driver's
// compiler prints meanwhile.
//
//   build-kernels FILE...
//
// A file's first line may be a comment that starts with "options:".
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

namespace {

std::string build_log(cl_program program, cl_device_id device) {
  size_t length = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &length);
  std::string log(length, ' ');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, length, log.data(), nullptr);
  return log;
}

std::string options_in(const std::string& source) {
  const std::string start = "// options:";
  return source.rfind(start, 0) == 0 ? source.substr(start.size(), source.find('\n') - start.size()) : "";
}

}  // namespace

int main(int count, char** files) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) {
    std::cerr << "There is no OpenCL device.\n";
    return 2;
  }
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  for (int i = 1; i < count; ++i) {
    std::cerr << "\nstart " << files[i] << "\n";
    std::ifstream file(files[i]);
    const std::string source(std::istreambuf_iterator<char>(file), {});
    const char* text = source.c_str();
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    const bool is_built =
        clBuildProgram(program, 1, &device, options_in(source).c_str(), nullptr, nullptr) == CL_SUCCESS;
    std::cerr << (is_built ? "\nbuilt " : build_log(program, device) + "\nrefused ") << files[i] << "\n";
    clReleaseProgram(program);
  }
  clReleaseContext(context);
}
