#pragma once

namespace tapibench::binding {

/// An allocator for NumPy, as its PyDataMem_Handler, that uses the memory of large arrays again.
///
/// The C library gives such memory back to the system, and each page of the next array then faults when it
/// is first written. For a frame that takes longer than its kernels and its transfers together.
void* array_pool_handler();

}  // namespace tapibench::binding
