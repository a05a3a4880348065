name: sharpen
description: An unsharp mask on a video's luma alone, with a little more contrast.
params: {size: 1920x1080}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 4}
stages:
  - {op: cvtColor, code: BGR2YCrCb}
  - {op: split, out: [luma, cr, cb]}
  - {name: soft, op: GaussianBlur, in: luma, ksize: 0, sigmaX: 2}
  - {name: sharp, op: addWeighted, in: [luma, soft], alpha: 1.6, beta: -0.6}
  - {name: graded, op: convertTo, alpha: 1.1, beta: -8}
  - {op: merge, in: [graded, cr, cb]}
  - {name: picture, op: cvtColor, code: YCrCb2BGR}
