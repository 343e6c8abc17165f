// RUN: relayout explain %s --details --target=x86-avx2 --layout=NCHW8c --winograd=false | FileCheck %s
// RUN: relayout explain %s --target=x86-avx2 --layout=NCHW8c --winograd=false --json \
// RUN:   | %python -m json.tool --compact | FileCheck %s --check-prefix=JSON

// CHECK: Target x86-avx2: {{[0-9]+}} kernels, {{[0-9]+}} bytes of workspace
// CHECK: Convolutions: 4
// CHECK-NEXT: name kind in out groups reads kernel writes
// CHECK-NEXT: stem dense 3 16 1 NCHW8c {{[^ ]+}} NCHW8c
// CHECK-NEXT: each depthwise 16 16 16 NCHW8c
// CHECK-NEXT: halves grouped 16 16 2 NCHW8c
// CHECK-NEXT: up transposed 16 8 1 NCHW8c
// CHECK: Layout transforms:
// CHECK-DAG: NCHW NCHW8c 512 graph input
// CHECK-DAG: {{[0-9]+}} nn.shuffle (mix)
// CHECK: Decisions:
// CHECK: nn-fold-scales flip declined: a negative scale cannot cross relu
// CHECK: nn-decompose-conv-transpose up computed the phases in

// JSON: "convs":[{"name":"stem","kind":"dense","in_channels":3,"out_channels":16,"groups":1,"layout":"NCHW8c"
// JSON-SAME: {"name":"each","kind":"depthwise","in_channels":16,"out_channels":16,"groups":16,
// JSON-SAME: {"name":"halves","kind":"grouped","in_channels":16,"out_channels":16,"groups":2,
// JSON-SAME: {"name":"up","kind":"transposed","in_channels":16,"out_channels":8,"groups":1,
// JSON-SAME: "layout_transforms":[{{.*}}{"from":"NCHW","to":"NCHW8c","bytes":512,"reason":"graph input"}
// JSON-SAME: {"pass":"nn-fold-scales","node":"flip","made":false,

!x = tensor<1x16x4x4xf32>

func.func @main(%x: tensor<1x3x4x4xf32>) -> (tensor<1x8x9x9xf32>, tensor<1x3x4x4xf32>) {
  %a = arith.constant dense<1.0> : tensor<16x3x1x1xf32>
  %b = arith.constant dense<1.0> : tensor<16x1x3x3xf32>
  %c = arith.constant dense<1.0> : tensor<16x8x1x1xf32>
  %d = arith.constant dense<1.0> : tensor<16x8x3x3xf32>
  %s = arith.constant dense<-2.0> : tensor<f32>
  %0 = nn.conv %x, %a : (tensor<1x3x4x4xf32>, tensor<16x3x1x1xf32>) -> !x loc("stem")
  %1 = nn.conv %0, %b groups 16 pads [1, 1, 1, 1] : (!x, tensor<16x1x3x3xf32>) -> !x loc("each")
  %2 = nn.relu %1 : (!x) -> !x
  %3 = nn.mul %2, %s : (!x, tensor<f32>) -> !x loc("flip")
  %4 = nn.shuffle %x axis 2 groups 2 : (tensor<1x3x4x4xf32>) -> tensor<1x3x4x4xf32> loc("mix")
  %r = nn.tanh %3 : (!x) -> !x
  %5 = nn.conv %r, %c groups 2 : (!x, tensor<16x8x1x1xf32>) -> !x loc("halves")
  %6 = nn.conv_transpose %5, %d strides [2, 2] : (!x, tensor<16x8x3x3xf32>) -> tensor<1x8x9x9xf32> loc("up")
  return %6, %4 : tensor<1x8x9x9xf32>, tensor<1x3x4x4xf32>
}
