# A state, a rect that can be refused, and drawing on the caller's frame.
params: {size: 160x120}
inputs:
  frame: {generate: noise, size: $size, type: 8UC3}
  total: {fill: 0, size: $size, type: 32FC1, state: true}
arguments:
  patch: {type: rect, values: [[8, 8, 32, 16]]}
stages:
  - {name: grey, op: cvtColor, in: frame, code: BGR2GRAY}
  - {op: accumulate, out: total}
  - {op: roi, in: grey, rect: patch}
  - {name: peak, op: minMaxLoc}
  - {op: circle, in: frame, center: [peak.maxX, peak.maxY], radius: 9, color: [0, 0, 255]}
  - {op: line, in: frame, pt1: [0, 50], pt2: [peak.minX, peak.minY], color: [0, 255, 0]}
outputs: [frame, total, peak]
