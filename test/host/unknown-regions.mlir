// An unregistered op with a region may hide uses of symbols, so calls and symbols stay. The rest is raised.
// RUN: relayout-opt %s --allow-unregistered-dialect --nn-raise %remarks=nn-raise | FileCheck %s

!t = tensor<4x4xf32>
// CHECK: func.func private @product
// CHECK:   nn.matmul
func.func private @product(%x: !t) -> !t {
  %y = linalg.matmul ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  return %y : !t
}

// CHECK: call @product
func.func @main(%x: !t) -> !t {
  // expected-remark@+1 {{no call is inlined and no symbol removed}}
  "my.scope"() ({ "my.end"() : () -> () }) : () -> ()
  %y = call @product(%x) : (!t) -> !t
  return %y : !t
}
