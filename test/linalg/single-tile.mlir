// RUN: relayout-opt %s --convert-nn-to-linalg=lower-packs=true > %t
// RUN: FileCheck %s < %t
// RUN: %same-results %s %t

// One padded block holds the whole tensor, and the axes after the blocked ones have a single element.
// CHECK-NOT: linalg.{{(un)?}}pack
// CHECK: tensor.pad
// CHECK-NOT: linalg.{{(un)?}}pack
// CHECK: tensor.extract_slice {{.*}} to tensor<4x4x1x1xf32>
!plain = tensor<4x4x1x1xf32>
!block = tensor<1x1x1x1x16x4xf32>
func.func @main(%x: !plain) -> !plain {
  %0 = nn.layout_transform %x : (!plain as <OIHW>) -> !block as <OIHW16o4i, pad O = 12>
  %1 = nn.neg %0 : (!block as <OIHW16o4i, pad O = 12>) -> !block as <OIHW16o4i, pad O = 12>
  %2 = nn.layout_transform %1 : (!block as <OIHW16o4i, pad O = 12>) -> !plain as <OIHW>
  return %2 : !plain
}
