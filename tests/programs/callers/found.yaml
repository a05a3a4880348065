# Lists that are empty on a black frame.
inputs:
  frame: {generate: scene, size: 160x120, type: 8UC1}
stages:
  - {name: circles, op: HoughCircles, dp: 1, minDist: 50, param2: 15}
  - {name: places, op: findNonZero, in: frame}
