// RUN: relayout-opt %s --nn-alter-op-layout="layout=NHWC kernel-layout=HWIO" | FileCheck %s --check-prefix=NHWC
// RUN: relayout-opt %s --nn-alter-op-layout="layout=NCHW4c kernel-layout=OIHW4i4o" | FileCheck %s --check-prefix=PADDED
// RUN: relayout-opt %s --nn-alter-op-layout="layout=NHWC kernel-layout=HWIO fold-weights=false" | FileCheck %s --check-prefix=UNFOLDED
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c --nn-alter-op-layout=layout=NCHW16c \
// RUN:   | FileCheck %s --check-prefix=REBLOCKED --implicit-check-not=NCHW8c
// RUN: relayout verify %s --passes='nn-alter-op-layout{layout=NHWC kernel-layout=HWIO}'
// RUN: relayout verify %s --passes='nn-alter-op-layout{layout=NCHW4c kernel-layout=OIHW4i4o},nn-alter-op-layout{layout=NCHW16c}'

// Going back to the plain layouts leaves no trace.
// RUN: relayout-opt %s --canonicalize -o %t.before
// RUN: relayout-opt %s --nn-alter-op-layout=layout=NCHW8c --nn-alter-op-layout="layout=NCHW kernel-layout=OIHW" --canonicalize -o %t.after
// RUN: diff %t.before %t.after

// RUN: relayout-opt %s --nn-alter-op-layout="layout=NCHW16c kernel-layout=GOIHW16g" 2>&1 | FileCheck %s --check-prefix=NO-GROUPS
// NO-GROUPS: warning: kernel-layout=GOIHW16g is ignored

// RUN: not relayout-opt %s --nn-alter-op-layout=layout=NCHW0c 2>&1 | FileCheck %s --check-prefix=MALFORMED
// RUN: not relayout-opt %s --nn-alter-op-layout=layout=OIHW 2>&1 | FileCheck %s --check-prefix=NOT-DATA
// RUN: not relayout-opt %s --nn-alter-op-layout=kernel-layout=NHWC 2>&1 | FileCheck %s --check-prefix=NOT-KERNEL
// RUN: not relayout-opt %s --nn-alter-op-layout=target=z80 2>&1 | FileCheck %s --check-prefix=TARGET
// MALFORMED: error: {{.*}}NCHW0c
// NOT-DATA: error: 'OIHW' is not a data layout
// NOT-KERNEL: error: 'NHWC' is not a kernel layout
// TARGET: error: {{.*}}z80{{.*}}x86-avx2

// NHWC: %[[X:.*]] = nn.layout_transform %arg0 {{.*}} -> tensor<1x4x5x3xf32> as <NHWC>
// NHWC-NEXT: %[[W:.*]] = arith.constant dense<{{\[\[\[}}[1.000000e+00, 4.000000e+00], [2.000000e+00, -5.000000e+00],
// NHWC-NEXT: %[[CONV:.*]] = nn.conv %[[X]], %[[W]] {{.*}} as <HWIO>) -> tensor<1x4x5x2xf32> as <NHWC>
// NHWC-NEXT: %[[RELU:.*]] = nn.relu %[[CONV]]
// NHWC-NEXT: %[[POOL:.*]] = nn.pool max %[[RELU]] size [2, 2]
// NHWC-NEXT: nn.layout_transform %[[POOL]] {{.*}} -> tensor<1x2x3x4xf32> as <NCHW>

// PADDED: arith.constant dense<{{\[+}}1.000000e+00, 4.000000e+00, 0.000000e+00, 0.000000e+00],
// PADDED: nn.conv {{.*}} as <NCHW4c, pad C = 1>, tensor<1x1x1x1x4x4xf32> as <OIHW4i4o, pad O = 2, pad I = 1>)
// PADDED-SAME: -> tensor<1x1x4x5x4xf32> as <NCHW4c, pad C = 2>

// UNFOLDED: nn.layout_transform %cst {{.*}} as <HWIO>

// REBLOCKED: nn.conv {{.*}} -> tensor<1x1x4x5x16xf32> as <NCHW16c, pad C = 14>
func.func @main(%x: tensor<1x3x4x5xf32>) -> tensor<1x2x3x4xf32> {
  %w = arith.constant dense<[[[[1.0]], [[2.0]], [[3.0]]], [[[4.0]], [[-5.0]], [[6.0]]]]> : tensor<2x3x1x1xf32>
  %0 = nn.conv %x, %w : (tensor<1x3x4x5xf32>, tensor<2x3x1x1xf32>) -> tensor<1x2x4x5xf32>
  %1 = nn.relu %0 : (tensor<1x2x4x5xf32>) -> tensor<1x2x4x5xf32>
  %2 = nn.pool max %1 size [2, 2] : (tensor<1x2x4x5xf32>) -> tensor<1x2x3x4xf32>
  return %2 : tensor<1x2x3x4xf32>
}
