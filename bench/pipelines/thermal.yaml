name: thermal
description: A thermal camera's 16-bit frame, denoised over time, stretched, enlarged and coloured, with its hottest spot.
params: {size: 640x512}
inputs:
  frame: {generate: scene, size: $size, type: 16UC1, range: [7000, 9000], frames: 4}
  history: {fill: 8000, size: $size, type: 32FC1, state: true}
  palette: {generate: noise, size: 256x1, type: 8UC3, resident: true}
stages:
  - {name: dead_pixels, op: medianBlur, ksize: 3}
  - {op: accumulateWeighted, alpha: 0.25, out: history}
  - {op: normalize, alpha: 0, beta: 255, norm_type: MINMAX, dtype: 8U}
  - {op: equalizeHist}
  - {op: resize, fx: 2, fy: 2}
  - {op: cvtColor, code: GRAY2BGR}
  - {name: picture, op: LUT, lut: palette}
  - {name: hottest, op: minMaxLoc, in: history}
