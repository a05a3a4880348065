# What follows the size, and what a class keeps from call to call.
params: {size: 160x120}
inputs:
  frame: {generate: scene, size: $size, type: 8UC1}
  previous: {fill: 0, size: $size, type: 8UC1, state: true}
arguments:
  gain: {type: real, values: [1.3, 0.7]}
  box: {type: rect, values: [[0, 0, 1, 1], [1, 0, 2, 3]]}
stages:
  - {op: copyTo, in: frame, out: previous, once: true}
  - {op: blur, in: frame, ksize: 11x3, out: soft}
  - {op: absdiff, in: [soft, previous], out: change}
  - {op: max, in: [change, previous], out: previous}
  - {op: multiply, in: [change, gain]}
  - {op: roi, rect: [0, 0, 80, 60], places: {from: 160x120, to: $size}}
  - {op: dilate, out: corner}
  - {op: roi, in: frame, rect: box}
  - {op: erode, out: part}
  - {op: warpPerspective, in: soft, M: [[1, 0.1, $size.w/9], [0, 1, 0], [0.001, 0, 1]], out: tilted}
  - {op: resize, in: frame, dsize: [ceil($size.w/2), ceil($size.h/2)], out: small}
  - {op: countNonZero, in: change, out: changed}
