name: raw_preview_tuned
description: "A sensor's 12-bit Bayer frame to a white-balanced, gamma-corrected preview."
params: {size: 2592x1944}
inputs:
  raw: {generate: scene, size: $size, type: 16UC1, range: [0, 4096]}
stages:
  - {name: black_level, op: subtract, in: [raw, [64, 64, 64, 64]], out: black_level}
  - {name: cvtColor, op: cvtColor, in: black_level, out: cvtColor, code: BayerRG2BGR, run_on: cpu}
  - {name: resize, op: resize, in: cvtColor, out: resize, fx: 0.5, fy: 0.5, interpolation: AREA, run_on: cpu}
  - {name: linear, op: convertTo, in: resize, out: linear, rtype: 32F, alpha: 1/4031}
  - {name: balance, op: multiply, in: [linear, [1.6, 1, 1.9, 0]], out: balance}
  - {name: gamma, op: pow, in: balance, out: gamma, power: 1/2.2}
  - {name: preview, op: convertTo, in: gamma, out: preview, rtype: 8U, alpha: 255}
outputs: [preview]
