// DEFINE: %{schedule} = --nn-alter-op-layout='layout=NCHW target=aarch64' --convert-nn-to-linalg --nn-form-kernels \
// DEFINE:   --nn-fuse-kernels --nn-simplify-kernels --nn-plan-memory --nn-share-kernels --nn-schedule-x86=target=aarch64
// RUN: relayout-opt %s %{schedule} | FileCheck %s
// RUN: %if avx2 %{ relayout verify %s --layout=NCHW --target=aarch64 --limit-to-avx2 %}
// RUN: %if avx2 %{ relayout verify %s --target=aarch64 --limit-to-avx2 --group-tiles=3 %}

// The taps of a row are unrolled, also where they meet the padding.
// CHECK: #kernel.cpu<"aarch64", lanes [{{[0-9, ]*}}], tile [{{[0-9, ]*}}, 7]
func.func @main(%x: tensor<1x3x6x60xf32>, %w: tensor<32x3x3x7xf32>) -> tensor<1x32x3x30xf32> {
  %0 = nn.conv %x, %w strides [2, 2] pads [1, 3, 1, 3]
      : (tensor<1x3x6x60xf32>, tensor<32x3x3x7xf32>) -> tensor<1x32x3x30xf32>
  return %0 : tensor<1x32x3x30xf32>
}
