name: hsv_tracking
description: Finds a colour, and marks its centre of mass.
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 4}
stages:
  - {op: GaussianBlur, ksize: 5}
  - {op: cvtColor, code: BGR2HSV}
  - {op: inRange, lowerb: [20, 40, 40], upperb: [100, 255, 255]}
  - {op: morphologyEx, operation: OPEN, kernel: {shape: ELLIPSE, ksize: 5}}
  - {name: m, op: moments}
  - {op: circle, in: frame, center: [m.m10/m.m00, m.m01/m.m00], radius: 12, color: [0, 0, 255], thickness: 3}
outputs: [frame, m]
