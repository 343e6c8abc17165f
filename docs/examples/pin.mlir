module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %functions = transform.structured.match ops {["func.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.nn.fold_scales
      transform.apply_patterns.nn.dispatch_conv
    } : !transform.any_op

    %convs = transform.structured.match ops {["nn.conv"]} in %functions
        : (!transform.any_op) -> !transform.any_op
    transform.nn.pin_layout %convs to <NHWC> : !transform.any_op
    %planned = transform.apply_registered_pass "nn-alter-op-layout" to %functions
        : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
