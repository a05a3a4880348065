name: box_methods
description: One 131x31 box blur in six ways, ranked, and compared with blur's picture.
params: {size: 5471x1000}
inputs:
  image: {generate: scene, size: $size, type: 8UC1, seed: 1}
  row: {fill: 1/131, size: 131x1, type: 32FC1, resident: true}
  column: {fill: 1/31, size: 1x31, type: 32FC1, resident: true}
  box: {fill: 1/4061, size: 131x31, type: 32FC1, resident: true}
stages:
  - {variant: blur, op: blur, in: image, ksize: 131x31}

  - {variant: separable, op: sepFilter2D, in: image, kernelX: row, kernelY: column}

  # Mat cannot run these kernels, so there this is two calls of blur.
  - {variant: sliding, name: slide_rows, op: kernel, in: image, source: sliding_box.cl, entry: slide_rows,
     args: [{int: 131}], global: [$size.h, 1], local: 64x1, same_as: {op: blur, ksize: 131x1}}
  - {variant: sliding, name: slide_columns, op: kernel, source: sliding_box.cl, entry: slide_columns,
     args: [{int: 31}], global: [$size.w, 1], local: 64x1, same_as: {op: blur, ksize: 1x31}}

  # On Mat, OpenCV does a kernel this large by FFT.
  - {variant: convolution, op: filter2D, in: image, kernel: box}

  - {variant: integral, name: pad, op: copyMakeBorder, in: image, top: 15, bottom: 15, left: 65, right: 65, borderType: REFLECT_101}
  - {variant: integral, name: table, op: integral}
  - {variant: integral, name: top_left, op: roi, in: table, rect: [0, 0, $size.w, $size.h]}
  - {variant: integral, name: top_right, op: roi, in: table, rect: [131, 0, $size.w, $size.h]}
  - {variant: integral, name: low_left, op: roi, in: table, rect: [0, 31, $size.w, $size.h]}
  - {variant: integral, name: low_right, op: roi, in: table, rect: [131, 31, $size.w, $size.h]}
  - {variant: integral, name: low, op: subtract, in: [low_right, low_left]}
  - {variant: integral, name: top, op: subtract, in: [top_right, top_left]}
  - {variant: integral, name: sums, op: subtract, in: [low, top]}
  - {variant: integral, name: average, op: convertTo, rtype: 8U, alpha: 1/4061}

  # The border brings the default size to 5625x1080, which has only small prime factors.
  - {once: true, name: box_pad, op: copyMakeBorder, in: box, top: 0, bottom: $size.h+49, left: 0, right: $size.w+23, borderType: CONSTANT}
  - {once: true, name: box_spectrum, op: dft, flags: COMPLEX_OUTPUT}
  - {variant: fft, name: fft_pad, op: copyMakeBorder, in: image, top: 15, bottom: 65, left: 65, right: 89, borderType: REFLECT_101}
  - {variant: fft, name: to_float, op: convertTo, rtype: 32F}
  - {variant: fft, name: spectrum, op: dft, flags: COMPLEX_OUTPUT}
  - {variant: fft, name: product, op: mulSpectrums, in: [spectrum, box_spectrum], conjB: true}
  - {variant: fft, name: inverse, op: dft, flags: INVERSE|SCALE|REAL_OUTPUT}
  - {variant: fft, name: crop, op: roi, rect: [0, 0, $size.w, $size.h]}
  - {variant: fft, name: to_bytes, op: convertTo, rtype: 8U}
