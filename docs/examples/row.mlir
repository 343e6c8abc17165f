// A padded 1-D convolution and its relu, which docs/architecture.md follows to a register tile.
!x = tensor<1x2x24x8xf32>
!w = tensor<2x2x3x8x8xf32>

func.func @main(%x: !x, %w: !w) -> !x {
  %sum = nn.conv %x, %w pads [1, 1] : (!x as <NCW8c>, !w as <OIW8i8o>) -> !x as <NCW8c>
  %y = nn.relu %sum : (!x as <NCW8c>) -> !x as <NCW8c>
  return %y : !x
}
