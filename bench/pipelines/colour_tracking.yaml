name: colour_tracking
description: Finds a coloured object by its hue, cleans the mask up, and cuts the object out.
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 4}
stages:
  - {op: GaussianBlur, ksize: 5}
  - {op: cvtColor, code: BGR2HSV}
  - {op: inRange, lowerb: [20, 60, 60], upperb: [90, 255, 255]}
  - {name: open, op: morphologyEx, operation: OPEN, kernel: {shape: ELLIPSE, ksize: 5}}
  - {name: found, op: dilate, iterations: 2}
  - {name: object, op: bitwise_and, in: [frame, frame], mask: found}
  - {name: area, op: countNonZero, in: found}
