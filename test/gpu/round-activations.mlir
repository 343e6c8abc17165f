// RUN: relayout-opt %s --nn-round-activations | FileCheck %s
// RUN: relayout-opt %s --nn-round-activations --convert-nn-to-linalg --nn-form-kernels \
// RUN:   --nn-read-narrow-floats --nn-fuse-kernels | FileCheck %s --check-prefix=STORED
// RUN: %verify-each %s --target=cuda

// The gate gets the rounded value too, so only that is stored.
// CHECK-LABEL: func.func @layer
// CHECK:         %[[HALF:.*]] = nn.cast %{{.*}} to f16
// CHECK:         %[[WIDE:.*]] = nn.cast %[[HALF]] to f32
// CHECK:         nn.conv %[[WIDE]]
// CHECK:         nn.mul %{{.*}}, %[[WIDE]]
// STORED-LABEL: func.func @layer
// STORED-NOT:     memref.alloc() : memref<{{.*}}f32>
// STORED:         memref.alloc() : memref<{{.*}}f16>
// STORED-NOT:     memref.alloc() : memref<{{.*}}f32>
func.func @layer(%x: tensor<1x16x20xf32>, %w: tensor<16x16x3xf16>) -> tensor<1x16x20xf32> {
  %r = nn.relu %x {nn.narrow = f16} : (tensor<1x16x20xf32>) -> tensor<1x16x20xf32>
  %c = nn.conv %r, %w pads [1, 1] : (tensor<1x16x20xf32>, tensor<16x16x3xf16>) -> tensor<1x16x20xf32>
  %y = nn.mul %c, %r : (tensor<1x16x20xf32>, tensor<1x16x20xf32>) -> tensor<1x16x20xf32>
  return %y : tensor<1x16x20xf32>
}

// A residual sum takes the value as it was.
// CHECK-LABEL: func.func @residual
// CHECK:         %[[EXACT:.*]] = nn.relu
// CHECK:         nn.cast %[[EXACT]] to f16
// CHECK:         nn.add %{{.*}}, %[[EXACT]]
// STORED-LABEL: func.func @residual
func.func @residual(%x: tensor<1x16x20xf32>, %w: tensor<16x16x3xf16>) -> tensor<1x16x20xf32> {
  %r = nn.relu %x {nn.narrow = f16} : (tensor<1x16x20xf32>) -> tensor<1x16x20xf32>
  %c = nn.conv %r, %w pads [1, 1] : (tensor<1x16x20xf32>, tensor<16x16x3xf16>) -> tensor<1x16x20xf32>
  %y = nn.add %c, %r : (tensor<1x16x20xf32>, tensor<1x16x20xf32>) -> tensor<1x16x20xf32>
  return %y : tensor<1x16x20xf32>
}

// No tensor core would take a single row.
// CHECK-LABEL:  func.func @one_row
// CHECK-NOT:      nn.cast
// STORED-LABEL: func.func @one_row
func.func @one_row(%x: tensor<1x16xf32>, %w: tensor<16x16xf16>) -> tensor<1x16xf32> {
  %r = nn.relu %x {nn.narrow = f16} : (tensor<1x16xf32>) -> tensor<1x16xf32>
  %y = nn.matmul %r, %w : (tensor<1x16xf32>, tensor<16x16xf16>) -> tensor<1x16xf32>
  return %y : tensor<1x16xf32>
}
