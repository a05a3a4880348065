name: raw_preview
description: A sensor's 12-bit Bayer frame to a white-balanced, gamma-corrected preview.
params: {size: 2592x1944}
inputs:
  raw: {generate: scene, size: $size, type: 16UC1, range: [0, 4096]}
stages:
  - {name: black_level, op: subtract, in: [raw, 64]}
  - {op: cvtColor, code: BayerRG2BGR}
  - {op: resize, fx: 0.5, fy: 0.5, interpolation: AREA}
  - {name: linear, op: convertTo, rtype: 32F, alpha: 1/4031}
  - {name: balance, op: multiply, in: [linear, [1.6, 1, 1.9]]}
  - {name: gamma, op: pow, power: 1/2.2}
  - {name: preview, op: convertTo, rtype: 8U, alpha: 255}
