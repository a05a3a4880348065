name: motion_tuned
description: Counts the pixels that differ from a running average of earlier frames.
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 8}
  background: {fill: 128, size: $size, type: 32FC1, state: true}
stages:
  - {name: cvtColor, op: cvtColor, in: frame, out: cvtColor, code: BGR2GRAY}
  - {name: smooth, op: GaussianBlur, in: cvtColor, out: smooth, ksize: 21, borderType: BORDER_REFLECT_101|BORDER_ISOLATED}
  - {name: accumulateWeighted, op: accumulateWeighted, in: smooth, out: background, alpha: 0.1}
  - {name: expected, op: convertScaleAbs, in: background, out: expected}
  - {name: absdiff, op: absdiff, in: [smooth, expected], out: absdiff}
  - {name: threshold, op: threshold, in: absdiff, out: threshold, thresh: 25, maxval: 255, type: BINARY}
  - {name: dilate, op: dilate, in: threshold, out: dilate, iterations: 2}
  - {name: countNonZero, op: countNonZero, in: dilate, out: countNonZero}
outputs: [countNonZero]
buffer_pool: 32MiB
