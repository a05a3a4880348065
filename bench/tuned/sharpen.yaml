name: sharpen_tuned
description: "An unsharp mask on a video's luma alone, with a little more contrast."
params: {size: 1920x1080}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 4}
stages:
  - {name: cvtColor, op: cvtColor, in: frame, out: cvtColor, code: BGR2YCrCb}
  - {name: split, op: split, in: cvtColor, out: [luma, cr, cb]}
  - {name: soft, op: GaussianBlur, in: luma, out: soft, ksize: 0, sigmaX: 2, run_on: cpu}
  - {name: sharp, op: addWeighted, in: [luma, soft], out: sharp, alpha: 1.6, beta: -0.6}
  - {name: graded, op: convertTo, in: sharp, out: graded, alpha: 1.1, beta: -8}
  - {name: merge, op: merge, in: [graded, cr, cb], out: merge}
  - {name: picture, op: cvtColor, in: merge, out: picture, code: YCrCb2BGR, run_on: cpu}
outputs: [picture]
