name: invert
inputs:
  image: {generate: noise, size: 64x40, type: 8UC1}
stages:
  - {op: blur, ksize: 3}
  - {op: bitwise_not}
