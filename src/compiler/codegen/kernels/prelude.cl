// Every rounding is spelled out, so that a stage gives the same bits in any kernel.
#pragma OPENCL FP_CONTRACT OFF
