// RUN: split-file %s %t
// DEFINE: %{apply} = relayout-opt --transform-preload-library=transform-library-paths=%t/scripts.mlir
// RUN: %{apply} %t/model.mlir --transform-interpreter=entry-point=rewrite -o %t/rewritten.mlir
// RUN: FileCheck %s --check-prefix=REWRITTEN --implicit-check-not=conv_transpose < %t/rewritten.mlir
// RUN: %{apply} %t/rewritten.mlir --nn-alter-op-layout=layout=NHWC --transform-interpreter=entry-point=lower -o %t/lowered.mlir
// RUN: FileCheck %s --check-prefix=LOWERED --implicit-check-not='= nn.' < %t/lowered.mlir
// RUN: %{apply} %t/lowered.mlir --transform-interpreter=entry-point=raise -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=linalg. < %t/raised.mlir
// RUN: %same-results %t/model.mlir %t/rewritten.mlir %t/lowered.mlir %t/raised.mlir
// RUN: not relayout-opt %t/typo.mlir 2>&1 | FileCheck %s --check-prefix=TYPO

// REWRITTEN:      %[[W:.*]] = nn.mul {{.*}} -> tensor<4x1x3x3xf32>
// REWRITTEN-NEXT: %[[C:.*]] = nn.conv %arg0, %[[W]] {{.*}}kind depthwise
// REWRITTEN-NEXT: nn.relu %[[C]]
// REWRITTEN:      nn.overlap_add
// LOWERED:        = nn.conv
// LOWERED:        linalg.generic
// LOWERED:        = nn.conv
// RAISED:         nn.relu
// TYPO:           cannot keep 'nn.convolution', which is no op

//--- model.mlir
!x = tensor<1x4x6x6xf32>
!y = tensor<1x4x4x4xf32>
func.func @main(%x: !x, %v: tensor<4x1x3x3xf32>, %w: tensor<4x4x2x2xf32>) -> tensor<1x4x8x8xf32> {
  %scale = arith.constant dense<2.0> : tensor<f32>
  %a = nn.conv %x, %v groups 4 : (!x, tensor<4x1x3x3xf32>) -> !y
  %b = nn.mul %a, %scale : (!y, tensor<f32>) -> !y
  %c = nn.relu %b : (!y) -> !y
  %d = nn.conv_transpose %c, %w strides [2, 2] : (!y, tensor<4x4x2x2xf32>) -> tensor<1x4x8x8xf32>
  return %d : tensor<1x4x8x8xf32>
}

//--- scripts.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @rewrite(%root: !transform.any_op {transform.readonly}) {
    transform.apply_patterns to %root {
      transform.apply_patterns.nn.fold_scales
      transform.apply_patterns.nn.dispatch_conv
      transform.apply_patterns.nn.decompose_conv_transpose
    } : !transform.any_op
    transform.yield
  }
  transform.named_sequence @lower(%root: !transform.any_op {transform.readonly}) {
    transform.apply_patterns to %root {
      transform.apply_patterns.nn.to_linalg keep ["nn.conv"]
    } : !transform.any_op
    transform.yield
  }
  transform.named_sequence @raise(%root: !transform.any_op {transform.readonly}) {
    transform.apply_patterns to %root {
      transform.apply_patterns.nn.from_linalg
    } : !transform.any_op
    transform.yield
  }
}

//--- typo.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @lower(%root: !transform.any_op {transform.readonly}) {
    transform.apply_patterns to %root {
      transform.apply_patterns.nn.to_linalg keep ["nn.convolution"]
    } : !transform.any_op
    transform.yield
  }
}
