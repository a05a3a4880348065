name: network
inputs:
  frame: {generate: scene, size: 64x48, type: 8UC3}
  empty_room: {generate: scene, size: 64x48, type: 8UC3, seed: 2, resident: true}
arguments:
  corner: {type: point, values: [[0, 0], [9, 5]]}
stages:
  - {op: BackgroundSubtractorMOG2, in: empty_room, object: model, once: true}
  - {op: BackgroundSubtractorMOG2, in: frame, object: model, out: moving}
  - {op: copyMakeBorder, in: frame, top: 0, bottom: 16, left: 0, right: 16, borderType: CONSTANT, out: canvas}
  - {op: paste, in: frame, corner: corner, out: canvas}
  - {op: blobFromImage, in: canvas, scalefactor: 1/255, size: 32x24, swapRB: true, out: blob}
outputs: [moving, blob]
