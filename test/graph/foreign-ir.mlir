// RUN: relayout-opt %s --allow-unregistered-dialect --nn-optimize=layout=NCHW8c \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: relayout-opt %s --allow-unregistered-dialect --nn-optimize --convert-nn-to-linalg \
// RUN:   | mlir-opt --allow-unregistered-dialect | FileCheck %s --check-prefix=LINALG

!x = tensor<1x8x4x4xf32>
!w = tensor<8x8x1x1xf32>

func.func private @external(!x) -> !x

// CHECK-LABEL: func.func @kept(%arg0: tensor<1x8x4x4xf32> {my.argument}
// CHECK-SAME:    attributes {my.function}
// CHECK:       nn.conv {{.*}} {my.tag = 1 : i64} {{.*}} as <NCHW8c> loc("first")
// CHECK:       call @external({{.*}}) : (tensor<1x8x4x4xf32>)
// CHECK:       "my.op"({{.*}}) {my.tag = 2 : i64} : (tensor<1x8x4x4xf32>)
// CHECK:       nn.conv {{.*}} as <NCHW8c> loc("second")
// Other dialects' ops are neither folded nor removed.
// CHECK:       arith.addi
// LINALG-LABEL: @kept
// LINALG:       my.tag = 1
// LINALG:       "my.op"
// LINALG:       arith.addi
func.func @kept(%x: !x {my.argument}) -> !x attributes {my.function} {
  %w = arith.constant dense<0.5> : !w
  %0 = nn.conv %x, %w {my.tag = 1} : (!x, !w) -> !x loc("first")
  %1 = call @external(%0) : (!x) -> !x
  %2 = "my.op"(%1) {my.tag = 2} : (!x) -> !x
  %3 = nn.conv %2, %w : (!x, !w) -> !x loc("second")
  %one = arith.constant 1 : i32
  %unused = arith.addi %one, %one : i32
  return %3 : !x
}

// CHECK-LABEL: "my.container"
// CHECK:         nn.conv {{.*}} as <NCHW8c>
// CHECK:         "my.yield"({{.*}}) : (tensor<1x8x4x4xf32>)
// LINALG-LABEL: "my.container"
// LINALG:         linalg.
"my.container"() ({
^entry(%x: !x, %w: !w):
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  "my.yield"(%0) : (!x) -> ()
}) : () -> ()

// CHECK-LABEL: @halves
// CHECK:         nn.conv {{.*}} -> tensor<?x1x?x?x8xf16> as <NCHW8c>
// CHECK:         nn.conv {{.*}} -> tensor<?x1x?x?x8xbf16> as <NCHW8c>
// LINALG-LABEL: @halves
module @nested {
  func.func @halves(%x: tensor<?x8x?x?xf16>, %v: tensor<8x8x3x3xbf16>) -> tensor<?x8x?x?xbf16> {
    %w = arith.constant dense<0.5> : tensor<8x8x3x3xf16>
    %0 = nn.conv %x, %w : (tensor<?x8x?x?xf16>, tensor<8x8x3x3xf16>) -> tensor<?x8x?x?xf16>
    %1 = nn.cast %0 to bf16 : (tensor<?x8x?x?xf16>) -> tensor<?x8x?x?xbf16>
    %2 = nn.conv %1, %v : (tensor<?x8x?x?xbf16>, tensor<8x8x3x3xbf16>) -> tensor<?x8x?x?xbf16>
    return %2 : tensor<?x8x?x?xbf16>
  }
}
