// RUN: relayout-opt %s --nn-fold-constants --nn-widen-bytes %remarks=nn-widen-bytes | FileCheck %s
// RUN: relayout-opt %s --nn-fold-constants --nn-widen-bytes=target=x86-avx2-vnni | FileCheck %s --check-prefix=VNNI
// RUN: relayout-opt %s --nn-optimize=winograd=false --nn-lower-to-x86 --remarks-filter=nn-pack-bytes 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=PACKED
// RUN: %verify-each %s --passes='nn-fold-constants,nn-widen-bytes,nn-alter-op-layout'

// VNNI-NOT: xi16>
// PACKED: multiplies 2 integers at once by vpmaddwd_i16

!x = tensor<1x64x14x14xi8>
!y = tensor<1x32x14x14xi32>
!w = tensor<32x64x3x3xsi8>

// Both products read one copy of the data, and the pad comes after it.
// CHECK-LABEL: @large_weights
// CHECK: %[[X:.*]] = nn.cast %arg0 to i16
// CHECK: nn.conv %[[X]], {{.*}} tensor<32x64x3x3xi16>) -> tensor<1x32x14x14xi32>
// CHECK: %[[PADDED:.*]] = nn.pad %[[X]] {{.*}} value 2.0{{0*}}e+02
// CHECK: nn.conv %[[PADDED]],
func.func @large_weights(%x: !x) -> (!y, !y) {
  %w = arith.constant dense<-128> : !w
  // expected-remark-re@+1 {{[Passed]{{.*}}16 bits cost}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !y
  %padded = nn.pad %x pads [0, 0, 1, 1, 0, 0, 1, 1] value 200.0 : (!x) -> tensor<1x64x16x16xi8>
  %1 = nn.conv %padded, %w : (tensor<1x64x16x16xi8>, !w) -> !y
  return %0, %1 : !y, !y
}

// CHECK-LABEL: @small_weights
// CHECK-NOT: nn.cast
func.func @small_weights(%x: !x) -> !y {
  %w = arith.constant dense<-64> : !w
  // expected-remark-re@+1 {{[Missed]{{.*}}in bytes}}
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !y
  return %0 : !y
}

// CHECK-LABEL: @waits_for_memory
// CHECK-NOT: nn.cast
func.func @waits_for_memory(%x: tensor<1x512xi8>) -> tensor<1x512xi32> {
  %w = arith.constant dense<127> : tensor<512x512xsi8>
  // expected-remark-re@+1 {{[Missed]{{.*}}in bytes}}
  %0 = nn.matmul %x, %w : (tensor<1x512xi8>, tensor<512x512xsi8>) -> tensor<1x512xi32>
  return %0 : tensor<1x512xi32>
}
