// A schedule with which stock mlir-opt tiles and vectorizes the blocked 2-D convolutions that
// --convert-nn-to-linalg writes. docs/front-ends.md has the commands.
//
// Their loops are (n, O, h, w, o) and then the reduced ones, where O counts blocks of output
// channels and o is the lane. Each tile of 2 blocks by 4 positions keeps its 8 vectors of sums in
// registers, beside the inputs that LLVM holds there. Any other op is left as it is.

!op = !transform.any_op
!for = !transform.op<"scf.for">
!number = !transform.param<i64>

module attributes {transform.with_named_sequence} {
  transform.named_sequence @match(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["linalg.generic"] : !op
    %loops, %outputs = transform.match.structured failures(propagate) %op : (!op) -> (!number, !number) {
    ^body(%conv: !op):
      %count = transform.match.structured.rank %conv : (!op) -> !number
      %roles:8 = transform.match.structured.classify_convolution_dims %conv
          : (!op) -> (!number, !number, !number, !number, !number, !number, !number, !number)
      transform.match.structured.yield %count, %roles#2 : !number, !number
    }
    %one = transform.param.constant 1 : i64 -> !number
    %four = transform.param.constant 4 : i64 -> !number
    %nine = transform.param.constant 9 : i64 -> !number
    %blocked = transform.merge_handles %one, %four : !number
    transform.match.param.cmpi eq %outputs, %blocked : !number
    transform.match.param.cmpi eq %loops, %nine : !number
    transform.yield %op : !op
  }

  transform.named_sequence @simplify(%root: !op {transform.readonly}) {
    transform.apply_patterns to %root {
      transform.apply_patterns.canonicalization
      transform.apply_patterns.scf.for_loop_canonicalization
    } {apply_cse} : !op
    transform.yield
  }

  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %module : (!op) -> !op
    %convs = transform.collect_matching @match in %module : (!op) -> !op
    transform.annotate %convs "register_tile" : !op

    // A last, shorter tile gets code of its own, so that all sizes are static.
    %tiles, %n, %blocks, %h, %w = transform.structured.tile_using_for %convs tile_sizes [1, 2, 1, 4]
        : (!op) -> (!op, !op, !for, !op, !for)
    %ragged = transform.merge_handles %w, %blocks : !for
    transform.foreach %ragged : !for {
    ^body(%loop: !for):
      transform.sequence %loop : !for failures(suppress) {
      ^attempt(%for: !for):
        %whole, %rest = transform.loop.peel %for : (!for) -> (!op, !op)
      }
    }
    transform.include @simplify failures(propagate) (%functions) : (!op) -> ()

    // One step of the reduction is an outer product of 4 inputs and 2 vectors of weights.
    %static = transform.structured.match attributes {register_tile} in %module : (!op) -> !op
    %steps, %reduced:4 = transform.structured.tile_using_for %static
        tile_sizes [0, 0, 0, 0, 0, 1, 1, 1, 1] : (!op) -> (!op, !op, !op, !op, !op)
    transform.apply_patterns to %reduced#3 {
      transform.apply_patterns.linalg.fold_unit_extent_dims_via_slices
    } : !op
    transform.foreach %reduced#3 : !op {
    ^body(%loop: !op):
      transform.sequence %loop : !op failures(suppress) {
      ^attempt(%for: !op):
        %step = transform.structured.match ops{["linalg.generic"]} in %for : (!op) -> !op
        transform.structured.vectorize %step : !op
      }
      %arithmetic = transform.structured.match ops{["arith.mulf", "arith.addf"]} in %loop
          : (!op) -> !op
      %fuse = transform.param.constant #arith.fastmath<contract> -> !transform.any_param
      transform.annotate %arithmetic "fastmath" = %fuse : !op, !transform.any_param
    }
    transform.include @simplify failures(propagate) (%functions) : (!op) -> ()

    // The sums are read before the reduction, and written after it.
    %loops = transform.structured.match ops{["scf.for"]} in %module : (!op) -> !op
    transform.apply_licm to %loops : !op
    transform.loop.hoist_loop_invariant_subsets %loops : !op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.lower_transfer max_transfer_rank = 1
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.vector.lower_transpose
    } : !op
    transform.include @simplify failures(propagate) (%functions) : (!op) -> ()
    transform.yield
  }
}
