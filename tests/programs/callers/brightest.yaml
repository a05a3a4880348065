inputs:
  image: {generate: noise, size: 160x120, type: 8UC1}
  kept: {generate: noise, size: 160x120, type: 8UC1, state: true}  # The test gives it a file.
stages:
  - {op: max, in: [image, kept], out: kept}
outputs: [kept]
