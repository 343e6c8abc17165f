!x = tensor<1x64x16x16xf32>
!mask = tensor<1x1x16x16xf32>
!w = tensor<64x64x3x3xf32>

func.func @main(%x: !x, %mask: !mask) -> !x {
  %w = arith.constant dense<0.01> : !w
  %0 = nn.conv %x, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = npu.gate %0, %mask : (!x, !mask) -> !x
  %2 = nn.sigmoid %1 : (!x) -> !x
  %3 = nn.conv %2, %w pads [1, 1, 1, 1] : (!x, !w) -> !x
  return %3 : !x
}
