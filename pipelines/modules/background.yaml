name: background
description: Finds what moves with a MOG2 model of the background, and outlines it.
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 16}
stages:
  - {op: BackgroundSubtractorMOG2, history: 200}
  - {name: no_shadows, op: threshold, thresh: 200, maxval: 255, type: BINARY}
  - {op: morphologyEx, operation: OPEN}
  - {op: findContours, mode: EXTERNAL, method: CHAIN_APPROX_SIMPLE}
  - {op: drawContours, in: [frame, findContours], color: [0, 255, 0], thickness: 2}
