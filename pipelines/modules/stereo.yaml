name: stereo
description: Finds the disparities of a stereo pair by matching blocks, and shows them.
params: {size: 640x480}
inputs:
  left: {generate: scene, size: $size, type: 8UC1}
stages:
  # The right view of a floor that slopes away. For a real pair, make `right` a second input.
  - {name: right, op: warpAffine, M: [[1, -16/$size.h, -4], [0, 1, 0]], borderMode: REFLECT, once: true, run_on: cpu}
  - {op: StereoBM, in: [left, right], numDisparities: 32, blockSize: 15}
  - {op: normalize, alpha: 0, beta: 255, norm_type: MINMAX, dtype: 8U}
  - {op: applyColorMap, colormap: JET}
