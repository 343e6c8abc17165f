//===- KernelBase.td - The dialect and its attributes ------*- tablegen -*-===//

#ifndef RELAYOUT_DIALECTS_KERNEL_KERNELBASE_TD
#define RELAYOUT_DIALECTS_KERNEL_KERNELBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::relayout::kernel";
  let summary = "Fused loop nests between linalg and a back end";
  let description = [{
    A *stage* is an iteration domain, with a region of `arith` and `math` that
    says what happens at each of its points. Its loops are `i0`, `i1` and so on:
    first the parallel ones, then those of its reduction. Every index is linear
    in them, so a back end can decide most bounds while it compiles.

    A stage starts on tensors, with one index for each axis. Fusion moves it to
    flat buffers, with one address. There it says *what* is computed, and its
    schedule says *how*.

    ```mlir
    // y[x] = max(x[x - 1] + x[x] + x[x + 1], 0), with zeros past both ends.
    kernel.stage [64] {
      %zero = arith.constant 0.0 : f32
      %sum = kernel.reduce [3] with (%part = %zero) -> f32 {
        %term = kernel.load %x[i0 + i1 - 1] where [0 <= i0 + i1 - 1 < 64] else 0.0 : f32 from memref<64xf32>
        %next = arith.addf %part, %term : f32
        kernel.yield %next : f32
      }
      %result = arith.maximumf %sum, %zero : f32
      kernel.store %result, %y[i0] : memref<64xf32>
    }
    ```

    Extents, strides and limits may be *open*: expressions of the symbols `s0`,
    `s1` and so on, whose values a stage takes when it runs.

    The dialect is a step within the compiler. Unlike `nn`, its text may change
    between releases.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let useDefaultAttributePrinterParser = 1;
}

class Kernel_Attr<string name, string keyword>
    : AttrDef<Kernel_Dialect, name> {
  let mnemonic = keyword;
}

class Kernel_ValueAttr<string name, string keyword, string type, string syntax>
    : Kernel_Attr<name, keyword> {
  let parameters = (ins AttrParameter<"::relayout::" # type, "",
                                      "const ::relayout::" # type # " &">:$value);
  let assemblyFormat = "`<` custom<" # syntax # ">($value) `>`";
}

def Kernel_LinearAttr : Kernel_ValueAttr<"Linear", "linear", "OpenLinear", "Linear"> {
  let summary = "A size plus a multiple of each loop, as in `<8 * i0 + i1 - 1>`";
  let skipDefaultBuilders = 1;
  let builders = [AttrBuilder<(ins "::relayout::OpenLinear":$linear)>];
}

def Kernel_BoundAttr : Kernel_ValueAttr<"Bound", "bound", "OpenBound", "Below"> {
  let summary = "A range for a linear index, which ops write as `0 <= i0 - 1 < 56`";
  let skipDefaultBuilders = 1;
  let builders = [AttrBuilder<(ins "::relayout::OpenBound":$bound)>];
}

def Kernel_ExtentsAttr : Kernel_ValueAttr<"Extents", "extents", "Sizes", "Sizes"> {
  let summary = "The extents of some loops, which ops write as `[4, s0 * s1]`";
  let returnType = "const ::relayout::Sizes &";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "$_builder.getAttr<::relayout::kernel::ExtentsAttr>($0)";
}

def Kernel_Linears : TypedArrayAttrBase<Kernel_LinearAttr, "linear indices">;
def Kernel_Bounds : TypedArrayAttrBase<Kernel_BoundAttr, "bounds">;

def Kernel_List : ArrayRefParameter<"int64_t", "a list of integers">;

def Kernel_CpuScheduleAttr : Kernel_Attr<"CpuSchedule", "cpu"> {
  let summary = "A register tile, and the tasks that threads take";
  let description = [{
    It names the processor whose vectors and registers it is made for.
    `lanes`, `tile` and `chunk` have an entry for each loop: its share of a
    vector, the vectors along it that are unrolled, and the tiles along it in a
    task. `order` lists the parallel loops from the outermost.

    ```mlir
    #kernel.cpu<"x86-avx2", lanes [1, 8, 1], tile [6, 2, 1], chunk [4, 1, 1], order [0, 1]>
    ```

    A product with open rows may end in `joins_rows true`. The last of its loops over
    rows then counts the points of them all, so that a tile may span several lines
    or samples, and the others have one step.
  }];
  let parameters = (ins StringRefParameter<"a target">:$machine, Kernel_List:$lanes,
                        Kernel_List:$tile, Kernel_List:$chunk, Kernel_List:$order,
                        DefaultValuedParameter<"bool", "false">:$joinsRows);
  let assemblyFormat = [{
    `<` $machine `,` `lanes` custom<List>($lanes) `,` `tile` custom<List>($tile) `,`
    `chunk` custom<List>($chunk) `,` `order` custom<List>($order)
    (`,` `joins_rows` $joinsRows^)? `>`
  }];
}

def Kernel_GpuScheduleAttr : Kernel_Attr<"GpuSchedule", "gpu"> {
  let summary = "A kind of GPU kernel and its sizes, as a tuning record has them";
  let description = [{
    - `product [x, y, tile x, tile y, depth]` is a matrix product through shared
      memory. A block has `x` by `y` threads, each with a tile of results, and
      `depth` steps of the sum are in shared memory at once.
    - `matrix [x, y, tile x, tile y, depth]` is the same on tensor cores. It counts
      warps in place of threads, and fragments of 16 by 16 in place of results.
    - `window [threads, lanes, loop, tile, unroll]` gives each thread `lanes` results
      along the innermost parallel loop, as a vector, and `tile` of those along
      `loop`. The reduction is unrolled from loop `unroll` inwards.
    - `team [threads, lanes, members, adjacent]` has teams that each share one long
      reduction. A member takes `lanes` neighbouring steps at a time, as a vector.
      If `adjacent` is 1, neighbouring threads are in the same team.

    ```mlir
    #kernel.gpu<product [16, 8, 4, 8, 8]>
    ```
  }];
  let parameters = (ins "::relayout::GpuChoice::Kind":$kind, Kernel_List:$sizes);
  let assemblyFormat = "`<` custom<GpuKind>($kind) custom<List>($sizes) `>`";
}

def Kernel_Schedule : AnyAttrOf<[Kernel_CpuScheduleAttr, Kernel_GpuScheduleAttr]>;

#endif // RELAYOUT_DIALECTS_KERNEL_KERNELBASE_TD
