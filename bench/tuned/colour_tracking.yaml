name: colour_tracking_tuned
description: "Finds a coloured object by its hue, cleans the mask up, and cuts the object out."
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 4}
stages:
  - {name: GaussianBlur, op: GaussianBlur, in: frame, out: GaussianBlur, ksize: 5}
  - {name: cvtColor, op: cvtColor, in: GaussianBlur, out: cvtColor, code: BGR2HSV}
  - {name: inRange, op: inRange, in: [cvtColor, [20, 60, 60, 0], [90, 255, 255, 0]], out: inRange}
  - {name: open, op: morphologyEx, in: inRange, out: open, operation: OPEN, kernel: {shape: ELLIPSE, ksize: 5}}
  - {name: found, op: dilate, in: open, out: found, iterations: 2}
  - {name: object, op: bitwise_and, in: [frame, frame], out: object, mask: found}
  - {name: area, op: countNonZero, in: found, out: area}
outputs: [object, area]
buffer_pool: 128MiB
