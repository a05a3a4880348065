name: letterbox
description: Fits a frame of any shape into a network's square input, as planes of floats.
params:
  size: 1920x1080
  net: 640
  scale: min($net/$size.w, $net/$size.h)
  width: max(1, round($size.w*$scale))
  height: max(1, round($size.h*$scale))
inputs:
  frame: {generate: scene, size: $size, type: 8UC3}
stages:
  - {op: resize, dsize: [$width, $height]}
  - op: copyMakeBorder
    top: floor(($net-$height)/2)
    bottom: ceil(($net-$height)/2)
    left: floor(($net-$width)/2)
    right: ceil(($net-$width)/2)
    borderType: CONSTANT
    value: 114
  - {op: convertTo, rtype: 32F, alpha: 1/255}
  - {op: split, out: [blue, green, red]}
  - {name: tensor, op: vconcat, in: [red, green, blue]}
