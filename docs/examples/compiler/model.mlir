!x = tensor<1x64x16x16xf32>
!w = tensor<64x64x3x3xf32>

func.func @main(%x: !x) -> !x {
  %w = arith.constant dense<0.01> : !w
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = npu.quantize %0 step 0.125 : !x
  %2 = nn.relu %1 : (!x) -> !x
  %3 = nn.conv %2, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  return %3 : !x
}
