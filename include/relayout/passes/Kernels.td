//===- Kernels.td - The passes that back ends share --------*- tablegen -*-===//

#ifndef RELAYOUT_PASSES_KERNELS_TD
#define RELAYOUT_PASSES_KERNELS_TD

include "mlir/Pass/PassBase.td"

def FormKernelsPass : Pass<"nn-form-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn each structured op on tensors into a stage";
  let description = [{
    A linalg op that computes becomes a `kernel.stage`, whose parallel loops are
    the axes of its result. Transposes, broadcasts and packs become
    `kernel.reorder`, between the pads and reshapes of the `tensor` dialect.
    A dynamic extent must follow from those of the function's arguments.
  }];
  let dependentDialects = ["::relayout::kernel::KernelDialect",
                           "::mlir::affine::AffineDialect",
                           "::mlir::tensor::TensorDialect"];
}

def FuseKernelsPass : Pass<"nn-fuse-kernels", "::mlir::ModuleOp"> {
  let summary = "Fuse stages, and move them from tensors to buffers";
  let description = [{
    A result is stored as late as possible. Until then:

    1. An elementwise user joins the stage that computes it.
    2. A reordering, a reshape or a concat changes where that stage will store.
    3. Any other user has it stored. Pads, slices and reshapes of what is stored
       change only how the next stage loads.

    ```mlir
    %p = tensor.pad %x low[1] high[1] ...
    %s = kernel.stage [8] -> tensor<8xf32> { ... kernel.load %p[i0 + i1] ... }
    %y = kernel.stage [8] -> tensor<8xf32> { ... kernel.load %s[i0] ... math.exp ... }
    // becomes
    kernel.stage [8] {
      ... kernel.load %x[i0 + i1 - 1] where [0 <= i0 + i1 - 1 < 8] ... math.exp ...
      kernel.store %e, %y[i0]
    }
    ```

    The function then takes a flat buffer for each input and each output. Weights
    become globals.
  }];
  let dependentDialects = ["::relayout::kernel::KernelDialect",
                           "::mlir::affine::AffineDialect",
                           "::mlir::memref::MemRefDialect"];
}

def SimplifyKernelsPass : Pass<"nn-simplify-kernels", "::mlir::ModuleOp"> {
  let summary = "Bring the loops of each stage on buffers to one form";
  let description = [{
    Crops loops to what is stored, and drops loops of one step and bounds that
    always hold. Then it orders the parallel loops as the result lies in memory,
    and merges neighbours that every index sees as one loop.
  }];
}

def PlanMemoryPass : Pass<"nn-plan-memory", "::mlir::ModuleOp"> {
  let summary = "Give every intermediate buffer a place in one workspace";
  let description = [{
    Buffers that are not in use together share space, and each takes the lowest
    free place. The function then takes its buffers as bytes, followed by the
    workspace, whose size is in `nn.workspace`. Each stage gets a view of just
    the part that it uses, so that stages which differ only in place are equal.

    The scratch of `kernel.tiles` comes last. Each thread after the first adds
    `nn.scratch` bytes for its own.

    With open sizes, both are for the typical ones. A new function `NAME_workspace`
    gives the first for any sizes, and `NAME_scratch` the second if it varies.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::affine::AffineDialect",
                           "::mlir::memref::MemRefDialect"];
}

def ShareKernelsPass : Pass<"nn-share-kernels", "::mlir::ModuleOp"> {
  let summary = "Outline stages into kernels, one for all that are equal";
  let description = [{
    Each stage on buffers becomes a `kernel.call`. The repeated blocks of a
    network are then scheduled, tuned and compiled once.
  }];
}

#endif // RELAYOUT_PASSES_KERNELS_TD
