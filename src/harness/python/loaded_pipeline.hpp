#pragma once

#include "harness/driver/driver.hpp"
#include "harness/export/export.hpp"
#include "harness/lanes/opencv_calls.hpp"
#include "harness/python/channel.hpp"

namespace tapibench::python {

/// A pipeline that `tapibench.load` runs. Its kernels run in the Python process, and the stages that are left
/// to OpenCV run here, on Mat.
class LoadedPipeline {
 public:
  /// Has a worker check its kernels, as `export` does. Throws InputError, or std::runtime_error if they fail.
  LoadedPipeline(spec::Case pipeline, const compiler::Reference& reference, const device::Info& device,
                 driver::Driver& driver);

  /// Its program, inputs and outputs. The arrays are the inputs' first frames.
  Message describe(driver::Driver& driver);
  /// The arrays are what the call reads, and then what its results start as. Gives the results.
  Message make_call(const Message& request);
  /// An output that is a list, as a column.
  Message list(size_t output);
  /// Forgets the ops' objects.
  void start_anew() { calls_->reset(); }

 private:
  void require_right_kernels(const device::Info& device, driver::Driver& driver);
  void require_fixed_calls() const;

  spec::Case case_;
  spec::Shapes shapes_;
  compiler::Schedule checked_;
  translate::CaseGraph graph_;
  compiler::Compiled compiled_;
  std::optional<lanes::OpenCvCalls> calls_;
};

}  // namespace tapibench::python
