inputs:
  image: {generate: noise, size: 160x120, type: 8UC1}
  mask: {generate: noise, size: 160x120, type: 8UC1}
stages:
  - {op: copyTo, in: image, mask: mask}
