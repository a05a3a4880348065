name: sparse_flow
description: Follows corners from each frame to the next, by Lucas and Kanade's method.
params: {size: 1280x720}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3, frames: 8}
  previous: {generate: scene, size: $size, type: 8UC1, state: true}
stages:
  - {name: gray, op: cvtColor, code: BGR2GRAY}
  - {name: corners, op: goodFeaturesToTrack, in: previous, maxCorners: 200, qualityLevel: 0.05, minDistance: 7}
  - {op: calcOpticalFlowPyrLK, in: [previous, gray, corners], out: [moved, found], winSize: 15, maxLevel: 2}
  - {op: circle, in: [frame, moved], radius: 4, color: [0, 0, 255], thickness: -1}
  - {op: copyTo, in: gray, out: previous}
outputs: [frame, moved, found]
