name: bayer
description: Develops a 12-bit Bayer frame, with grey-world white balance, a colour matrix and gamma.
params: {size: 1920x1080}
inputs:
  raw: {generate: scene, size: $size, type: 16UC1, range: [64, 4095]}
stages:
  - {name: black_level, op: subtract, src2: 64}
  - {op: demosaicing, code: BayerRG2BGR}
  - {name: linear, op: convertTo, rtype: 32F, alpha: 1/4031}
  - {name: cast, op: mean}
  - {name: balance, op: multiply, in: [linear, [cast.1/cast.0, 1, cast.1/cast.2]]}
  - {op: transform, m: [[1.6, -0.45, -0.15], [-0.25, 1.45, -0.2], [-0.05, -0.55, 1.6]]}
  - {name: clip, op: max, src2: 0}
  - {name: gamma, op: pow, power: 1/2.2}
  - {op: convertTo, rtype: 8U, alpha: 255}
