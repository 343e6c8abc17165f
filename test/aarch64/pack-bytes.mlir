// DEFINE: %{target} = aarch64
// DEFINE: %{pack} = relayout-opt %s --nn-alter-op-layout='layout=NCHW8c target=%{target}' --nn-fold-constants \
// DEFINE:   --convert-nn-to-linalg --nn-form-kernels --nn-fuse-kernels --nn-simplify-kernels --nn-plan-memory \
// DEFINE:   --nn-pack-bytes=target=%{target}
// RUN: %{pack} | FileCheck %s --check-prefix=PLAIN
// REDEFINE: %{target} = aarch64-dotprod
// RUN: %{pack} | FileCheck %s --check-prefix=DOT
// REDEFINE: %{target} = aarch64-i8mm
// RUN: %{pack} | FileCheck %s --check-prefix=MATRIX

// PLAIN-COUNT-4: kernel.dot sadalp {{.*}} lanes 4 : i32

// sdot takes signed data. Each sum then lacks 128 times its 64 * 3 weights of 2.
// DOT: memref.global {{.*}} @known_sums : memref<16xi32> = dense<49152>
// DOT-LABEL: func @known
// DOT: %[[SIGNED:.*]] = arith.xori
// DOT: kernel.dot sdot %{{.*}}, %[[SIGNED]]
// DOT: arith.addi
// MATRIX-LABEL: func @known
// MATRIX: kernel.dot usmmla {{.*}} : i64
func.func @known(%x: tensor<1x64x42xi8>) -> tensor<1x16x40xi32> {
  %w = arith.constant dense<2> : tensor<16x64x3xsi8>
  %y = nn.conv %x, %w : (tensor<1x64x42xi8>, tensor<16x64x3xsi8>) -> tensor<1x16x40xi32>
  return %y : tensor<1x16x40xi32>
}

// DOT-LABEL: func @unknown
// DOT: kernel.dot sadalp
func.func @unknown(%x: tensor<1x64x42xi8>, %w: tensor<16x64x3xsi8>) -> tensor<1x16x40xi32> {
  %y = nn.conv %x, %w : (tensor<1x64x42xi8>, tensor<16x64x3xsi8>) -> tensor<1x16x40xi32>
  return %y : tensor<1x16x40xi32>
}

// The padding is then -128, so cannot be skipped.
// DOT-LABEL: func @padded
// DOT: %[[WORD:.*]] = kernel.load {{.*}} where {{.*}} else 0
// DOT: arith.xori %[[WORD]]
func.func @padded(%x: tensor<1x16x12xi8>) -> tensor<1x8x12xi32> {
  %w = arith.constant dense<-3> : tensor<8x16x3xsi8>
  %y = nn.conv %x, %w pads [1, 1] : (tensor<1x16x12xi8>, tensor<8x16x3xsi8>) -> tensor<1x8x12xi32>
  return %y : tensor<1x8x12xi32>
}

// A single row would leave half of usmmla idle.
// MATRIX-LABEL: func @one_row
// MATRIX: kernel.dot usdot
func.func @one_row(%x: tensor<1x64xi8>) -> tensor<1x32xi32> {
  %w = arith.constant dense<2> : tensor<64x32xsi8>
  %y = nn.matmul %x, %w : (tensor<1x64xi8>, tensor<64x32xsi8>) -> tensor<1x32xi32>
  return %y : tensor<1x32xi32>
}
