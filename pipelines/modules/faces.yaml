name: faces
description: Finds faces with a Haar cascade, and frames them. Give it a photo with --input.
params: {size: 640x480}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3}
stages:
  - {op: cvtColor, code: BGR2GRAY}
  - {op: equalizeHist}
  - {name: faces, op: CascadeClassifier, filename: haarcascade_frontalface_default.xml, minSize: 30}
  - {op: rectangle, in: [frame, faces], color: [0, 255, 0], thickness: 2}
outputs: [frame, faces]
