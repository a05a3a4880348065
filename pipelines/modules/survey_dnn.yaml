name: survey_dnn
description: Each op of the dnn module once.
params: {size: 640x480}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3}
  real: {generate: noise, size: $size, type: 32FC1, range: [0.5, 4]}
stages:
  - {op: blobFromImage, in: frame, scalefactor: 1/255, size: 320x320, swapRB: true}
  - {op: blobFromImages, in: [real, real], mean: 1}
