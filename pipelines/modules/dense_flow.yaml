name: dense_flow
description: Finds Farneback's optical flow from each frame to the next, and its speed and direction.
params: {size: 640x480}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 8}
  previous: {generate: scene, size: $size, type: 8UC1, state: true}
stages:
  - {name: gray, op: cvtColor, code: BGR2GRAY}
  - {name: flow, op: calcOpticalFlowFarneback, in: [previous, gray]}
  - {op: split, out: [across, down]}
  # Where almost nothing moves, the direction from OpenCV's kernel is far from that of its CPU code.
  - {op: cartToPolar, in: [across, down], out: [speed, direction], allow: mismatch}
  - {op: copyTo, in: gray, out: previous}
