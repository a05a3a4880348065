name: pyramid_blend
description: Joins two pictures along a seam, band by band of their Laplacian pyramids.
params: {size: 1280x720, half: ceil($size/2)}
inputs:
  left: {generate: scene, size: $size, type: 32FC3, seed: 1}
  right: {generate: scene, size: $size, type: 32FC3, seed: 2}
  weight: {fill: 0, size: $size, type: 32FC1}
stages:
  - {name: seam, op: rectangle, in: weight, rec: [0, 0, floor($size.w/2), $size.h], color: 1, thickness: -1, once: true, run_on: cpu}
  - {name: weights, op: buildPyramid, in: weight, maxlevel: 2, out: [weight1, weight2], once: true}
  - {name: rest, op: subtract, in: [1, weight], once: true}
  - {name: rest1, op: subtract, in: [1, weight1], once: true}
  - {name: rest2, op: subtract, in: [1, weight2], once: true}

  - {name: lefts, op: buildPyramid, in: left, maxlevel: 2, out: [left1, left2]}
  - {name: left_up, op: pyrUp, in: left1, dstsize: $size}
  - {name: left_band, op: subtract, in: [left, left_up]}
  - {name: left_up1, op: pyrUp, in: left2, dstsize: $half}
  - {name: left_band1, op: subtract, in: [left1, left_up1]}

  - {name: rights, op: buildPyramid, in: right, maxlevel: 2, out: [right1, right2]}
  - {name: right_up, op: pyrUp, in: right1, dstsize: $size}
  - {name: right_band, op: subtract, in: [right, right_up]}
  - {name: right_up1, op: pyrUp, in: right2, dstsize: $half}
  - {name: right_band1, op: subtract, in: [right1, right_up1]}

  - {name: base, op: blendLinear, in: [left2, right2, weight2, rest2]}
  - {name: base_up, op: pyrUp, dstsize: $half}
  - {name: band1, op: blendLinear, in: [left_band1, right_band1, weight1, rest1]}
  - {name: middle, op: add, src2: base_up}
  - {name: middle_up, op: pyrUp, dstsize: $size}
  - {name: band, op: blendLinear, in: [left_band, right_band, weight, rest]}
  - {name: whole, op: add, src2: middle_up}
  - {op: convertTo, rtype: 8U, alpha: 255}
