// RUN: relayout-opt %s --nn-alter-op-layout=layout=NHWC | FileCheck %s
// RUN: relayout explain %s --details --layout=NHWC --target=x86-avx2 | FileCheck %s --check-prefix=KERNELS
// RUN: relayout verify %s --passes='nn-alter-op-layout{layout=NHWC}'

!last = tensor<1x8x8x8xf32>

// All extents are equal, so only tracking tells the layouts apart. The
// transposes end up renaming axes, and move no data.
// CHECK: nn.transpose %arg0 {{.*}} -> tensor<1x8x8x8xf32> as <NHWC>
// CHECK-NEXT: nn.pool
// CHECK-NEXT: nn.transpose
// CHECK-NEXT: return
// KERNELS: Layout transforms: 0
func.func @main(%x: !last) -> !last {
  %0 = nn.transpose %x [0, 3, 1, 2] : (!last) -> !last
  %1 = nn.pool max %0 size [3, 1] pads [1, 0, 1, 0] : (!last) -> !last
  %2 = nn.transpose %1 [0, 2, 3, 1] : (!last) -> !last
  return %2 : !last
}
