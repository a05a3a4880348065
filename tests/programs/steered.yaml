# Each type of argument, in each place that takes one.
inputs:
  frame: {generate: scene, size: 160x120, type: 8UC1, frames: 2}
  average: {fill: 0, size: 160x120, type: 32FC1, state: true}
arguments:
  low: {type: int, values: [40, 55, 31]}
  rate: {type: real, values: [0.5, 0.25]}
  tint: {type: scalar, values: [7, [90]]}
  spot: {type: point, values: [[5, 9], [80, 60]]}
  window: {type: rect, values: [[0, 0, 32, 16], [100, 70, 32, 16]]}
  M: {type: matrix, values: [[[1, 0, 5], [0, 1, 9]], [[1, 0, -3], [0, 1, 0]]]}
stages:
  - {op: accumulateWeighted, in: frame, alpha: rate, out: average}
  - {op: Canny, in: frame, threshold1: low, threshold2: 3*low, out: edges}
  - {op: add, in: [frame, tint], out: lighter}
  - {op: circle, center: spot, radius: 9, color: low}
  - {op: warpAffine, in: lighter, M: M, out: moved}
  - {op: CLAHE, clipLimit: 8*rate, out: even}
  - {op: roi, in: frame, rect: window}
  - {op: blur, ksize: 5}
  - {op: bitwise_not, out: part}
outputs: [edges, even, part, average]
