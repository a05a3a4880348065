name: birds_eye
description: Straightens a fisheye camera's picture, and shows the ground from above.
params:
  size: 1280x720
  lens: [[$size.w/3, 0, $size.w/2], [0, $size.w/3, $size.h/2], [0, 0, 1]]
inputs:
  frame: {generate: scene, size: $size, type: 8UC3}
stages:
  - {name: maps, op: "fisheye::initUndistortRectifyMap", K: $lens, D: [0.08, -0.02, 0.01, 0], P: $lens, size: $size, m1type: 16SC2, once: true}
  - name: ground
    op: getPerspectiveTransform
    src: [[0.4*$size.w, 0.55*$size.h], [0.6*$size.w, 0.55*$size.h], [$size.w, $size.h], [0, $size.h]]
    dst: [[0, 0], [$size.h, 0], [$size.h, $size.h], [0, $size.h]]
    once: true
  - {op: remap, in: [frame, maps, maps.map2]}
  - {op: warpPerspective, M: ground, dsize: $size.h}
