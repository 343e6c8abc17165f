//===- Passes.td - The passes on nn and linalg -------------*- tablegen -*-===//

#ifndef RELAYOUT_PASSES_PASSES_TD
#define RELAYOUT_PASSES_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar targetOption = Option<"target", "target", "std::string", "\"x86-avx2\"",
                             "A built-in or registered target">;

defvar growthOption = Option<"weightGrowth", "weight-growth", "double", "0",
    "The factor by which faster algorithms may enlarge the weights; by default "
    "2, or whatever keeps them within 256 MiB">;

defvar freeOption = Option<"freeBlobs", "free-blobs", "bool", "false",
    "Free the resource blobs that lose their last use. Nothing outside the op "
    "that the pass runs on may refer to them">;

class GraphPass<string name> : Pass<name> {
  let dependentDialects = ["::relayout::nn::NNDialect"];
}

def FoldConstantsPass : GraphPass<"nn-fold-constants"> {
  let summary = "Evaluate ops whose operands are constant";
  let description = [{
    Other passes rewrite weights by adding ops on constants. This one evaluates
    each such chain at once, and keeps only its result. An op whose result would
    be more than `max-growth` bytes larger than its operands stays, so that a
    broadcast is not expanded into the model. Layout transforms and dequantized
    weights always fold. The ops on a constant that cannot be read, such as an
    elided one, stay too.
  }];
  let options = [
    Option<"maxGrowth", "max-growth", "int64_t", "1 << 20",
           "The most bytes that folding one op may add">,
    freeOption,
  ];
}

def SimplifyPass : GraphPass<"nn-simplify"> {
  let summary = "Canonicalize nn ops, and no others";
  let description = [{
    Pads join the windows that read them, taps that only ever meet padding are
    dropped, channel shuffles are recognized, concats reuse earlier ones, and ops
    see through a `tensor.cast` that hides sizes.
    `--canonicalize` does the same, but also rewrites the IR around them.
  }];
}

def FoldScalesPass : GraphPass<"nn-fold-scales"> {
  let summary = "Fold constant scales and shifts into convolutions and products";
  let description = [{
    Turns each batch norm with constant parameters into a scale and a shift.
    Then moves scales into the weights of the convolutions or matrix products
    before or after them, and merges neighbouring shifts:

    ```
    relu(batch_norm(conv(x, w) + b))  =>  relu(conv(x, w * s) + b')
    (conv(x, u) + conv(y, v)) * s     =>  conv(x, u * s) + conv(y, v * s)
    ```

    A scale passes sums, shifts, pools and transposes, in any layout, and enters
    all the consumers of its value or none. It enters weights that are not
    constant if they are smaller than the scaled value.

    A factor is folded only if it is constant and finite, varies only along
    channels, and does not enlarge its tensor. Only non-negative scales cross
    relu and max pooling. A shift never enters a zero-padded convolution, nor
    one in which it could cancel. No value with another user is altered, and no
    rounding that a later op would magnify.
  }];
  let options = [
    Option<"maxGrowth", "max-growth", "int64_t", "16 << 20",
           "The largest shared weight, in bytes, that may be duplicated">,
  ];
}

def UseIntegersPass : GraphPass<"nn-use-integers"> {
  let summary = "Compute on bytes where a graph dequantizes, computes and quantizes";
  let description = [{
    A convolution or matrix product of two dequantized operands becomes an integer
    one, of unsigned data by signed weights. Each that stays in floats gets a remark.

    ```
    quantize(conv(dequantize(x, s, z), dequantize(w, t)) + b, u)
      =>  quantize(dequantize(conv(pad(x, z), w) - z * sum(w), s * t / u) + b / u, 1)
    ```

    What follows the product is elementwise, and becomes its epilogue. Bytes of one
    scale pass through max pools, nearest resizes, pads, concats and other moves as
    they are. Dividing by `u` while compiling may move a result that is within a
    rounding error of halfway between two steps.

    It works on plain layouts, and must run before `--nn-fold-constants`, which
    turns dequantized weights into floats.
  }];
}

def PackWeightsPass : GraphPass<"nn-pack-weights"> {
  let summary = "Keep quantized weights in 4 or 8 bits where a product waits for them";
  let description = [{
    A matrix product of `f32` data by dequantized constants becomes
    `nn.packed_matmul`, if it has at most 32 rows. So does a dense convolution with
    that few positions, whose windows become the rows. The scales may differ for
    each column, and for each block of the sum. Weights take 4 bits if their values
    allow it, and then also stay packed if the rows are open.

    A product with more rows waits for its arithmetic, so `--nn-fold-constants`
    dequantizes its weights once. One whose data is quantized too is left to
    `--nn-use-integers`. This pass works on plain layouts, and runs before both.
  }];
  let options = [
    targetOption,
    Option<"minBytes", "min-bytes", "int64_t", "1 << 18",
           "Weights that take fewer bytes in f32 stay in the cache, and are not packed">,
    freeOption,
  ];
}

def WidenWeightsPass : GraphPass<"nn-widen-weights"> {
  let summary = "Store 16-bit filters in f32 where a convolution reads them often";
  let description = [{
    A convolution of `f32` data with more than 32 positions waits for its
    arithmetic. Its constant filter is converted while compiling, so that scales
    fold into it and Winograd's algorithm can take it.
  }];
  let options = [targetOption, freeOption];
}

def NarrowWeightsPass : GraphPass<"nn-narrow-weights"> {
  let summary = "Store the f32 weights of convolutions and products in 16 bits";
  let description = [{
    They are converted as they are read, and the sums stay in f32. That halves the
    time of a layer that waits for memory, and rounds each weight to 11 or 8 bits.
    Weights that Winograd's algorithm has transformed stay as they are, and so do
    those outside the range of f16.
  }];
  let options = [Option<"type", "type", "std::string", "\"f16\"", "f16 or bf16">];
}

def WidenBytesPass : GraphPass<"nn-widen-bytes"> {
  let summary = "Store the factors of a product of bytes in 16 bits, where that pays";
  let description = [{
    Without VNNI, weights that use all 8 bits might saturate `vpmaddubsw`, so each
    step of a sum widens its factors first. This pass has that done once, for the
    constant weights while compiling, and for the data as its producer stores it:

    ```
    conv(x, w)  =>  conv(cast<i16>(x), cast<i16>(w))
    ```

    The target's costs decide. A product that waits for memory keeps its bytes.
  }];
  let options = [targetOption];
}

def ChooseTypicalShapesPass : GraphPass<"nn-choose-typical-shapes"> {
  let summary = "Choose the sizes to plan for, where a function leaves them open";
  let description = [{
    Later passes price ops at one *typical* shape of each argument. By default a
    batch is 1, and the other open sizes are 512 if an argument has one, 256 if it
    has two, and otherwise 32. This pass sets `nn.typical` where the graph shows
    that to be a poor guess:

    - A length that is appended to a cache, as a decoder's tokens are, becomes 2.
    - The other sizes are doubled until most weights have at least 64 rows. Strides
      turn 512 samples of audio into a single frame, for example.

    It leaves a function alone if one of those sizes is given already.
  }];
}

def DispatchConvPass : GraphPass<"nn-dispatch-conv"> {
  let summary = "Record whether each convolution is dense, grouped or depthwise";
  let description = [{
    Infers the logical input channels through the data layout. A convolution is
    depthwise if it has one group for each of several input channels, with any
    multiplier, and grouped for any other number of groups above one. Output
    channels play no part.
  }];
}

def CombineParallelConvPass : GraphPass<"nn-combine-parallel-conv"> {
  let summary = "Merge sibling convolutions and matrix products";
  let description = [{
    Branches that read one value with the same window become one wider op, and
    slices of its result. Elementwise ops that follow every branch are merged as
    well, and a branch without a bias gets one of zeros.

    ```
    relu(conv(x, a)), relu(conv(x, b)), relu(conv(x, c))
      =>  slices of relu(conv(x, concat(a, b, c)))
    ```

    By default, branches merge if there are `min-branches` of them and the
    target prices the merged op lower. Fusion stores each slice in its place.
    Branches that feed one concat keep its order. Otherwise each starts on the
    edge of one of the target's blocks, so that its slice can stay blocked,
    unless the unused channels would cost more than leaving the blocks. Grouped
    convolutions stay apart, and so does a branch whose weights may depend on
    another one.
  }];
  let options = [
    targetOption,
    Option<"policy", "policy", "::relayout::CombinePolicy",
           "::relayout::CombinePolicy::Cost", "When to merge", [{
      ::llvm::cl::values(
        clEnumValN(::relayout::CombinePolicy::Cost, "cost",
                   "with at least min-branches branches, if that is faster"),
        clEnumValN(::relayout::CombinePolicy::Branches, "branches",
                   "with at least min-branches branches"),
        clEnumValN(::relayout::CombinePolicy::Always, "always",
                   "whenever it is legal"),
        clEnumValN(::relayout::CombinePolicy::Never, "never", "never"))
    }]>,
    Option<"minBranches", "min-branches", "unsigned", "3",
           "The fewest branches to merge">,
  ];
}

def DecomposeConvTransposePass : GraphPass<"nn-decompose-conv-transpose"> {
  let summary = "Rewrite transposed convolutions as dense ones";
  let description = [{
    Neither algorithm multiplies by an inserted zero.

    With *phases*, the outputs that have the same index modulo the stride are a
    stride-1 convolution of the input. Phases that read the same inputs are the
    channels of one convolution, so a stride of 128 needs no more code than one
    of 2. `nn.overlap_add` then interleaves them.

    With *overlap-add*, a pointwise convolution computes every tap of every
    input, and `nn.overlap_add` sums them. It serves when some phase has no tap,
    when phases would need many convolutions, and when they would have too few
    channels to fill a vector.
  }];
  let options = [
    Option<"algorithm", "algorithm", "::relayout::TransposeAlgorithm",
           "::relayout::TransposeAlgorithm::Auto", "Which algorithm to use", [{
      ::llvm::cl::values(
        clEnumValN(::relayout::TransposeAlgorithm::Auto, "auto",
                   "the one that suits the shapes"),
        clEnumValN(::relayout::TransposeAlgorithm::Phases, "phases",
                   "phases wherever they apply"),
        clEnumValN(::relayout::TransposeAlgorithm::OverlapAdd, "overlap-add",
                   "always overlap-add"))
    }]>,
  ];
}

def FoldUpsamplingPass : GraphPass<"nn-fold-upsampling"> {
  let summary = "Fold the repeating of pixels into the convolution after it";
  let description = [{
    A convolution of stride 1 with constant weights, after resizes that repeat
    each pixel and have no other user, becomes one transposed convolution of the
    small image, where the target's costs say that this is faster. A 3x3 window
    after doubling then takes 4 multiplications for each result, and not 9.
  }];
  let options = [
    targetOption,
    Option<"winograd", "winograd", "bool", "true",
           "Expect Winograd's algorithm to be used afterwards">,
    growthOption,
    Option<"always", "always", "bool", "false", "Fold whatever that costs">,
  ];
}

def UseWinogradPass : GraphPass<"nn-use-winograd"> {
  let summary = "Compute convolutions with fewer multiplications, where that pays";
  let description = [{
    Rewrites a convolution of f32 or bytes with constant weights, in any number of
    dimensions and with any dilation and groups, as

    ```
    winograd_output(conv(winograd_input(x), transformed weights))
    ```

    whose convolution has a group for each point of a tile. It is pointwise along
    the axes that are transformed. The others, such as the depth of a video, stay
    direct. A stride is first folded into the channels, by slices. The target's costs choose the tile, and whether
    to rewrite at all. If the weights would grow too much, the convolutions that
    gain least for each byte take smaller tiles, or none.

    Bytes are transformed into `i16`, and their sums stay exact. A tile of 4 by 4
    needs weights that bound those below 2²⁵, and a smaller tile allows more.

    In f32, rounding errors are a few times those of a direct sum, and scale with all the
    inputs of a tile. So a few more ops find each output near an input that is not
    finite, or that dwarfs those which the output reads. A select marked `nn.rare`
    takes those outputs from the direct convolution, which runs only for them.

    A convolution stays direct if its result reaches an op that magnifies the last
    bit, such as a root or a comparison.
  }];
  let options = [
    targetOption,
    Option<"points", "points", "unsigned", "0",
           "Use 4, 6 or 8 points on each axis, whatever that costs">,
    growthOption,
  ];
}

def UnfoldConvPass : GraphPass<"nn-unfold-conv"> {
  let summary = "Mark the convolutions that are faster as matrix products";
  let description = [{
    Gives `nn.unfold` to each convolution that the target prices lower as a copy
    of its windows into the rows of a matrix, and a product of that with its
    weights. This is also known as im2col. `--convert-nn-to-linalg` then writes

    ```
    conv(x, w)  =>  matmul(windows of x [pixels, taps * I], w [taps * I, O])
    ```

    Groups become the batch of the product. A pointwise convolution needs no copy.
    Each output is the sum of the same products as before. Sizes must be static.
    Of the built-in targets, only `iree` allows this.
  }];
  let options = [
    targetOption,
    Option<"always", "always", "bool", "false",
           "Mark each convolution that can be unfolded, whatever that costs">,
  ];
}

def AlterOpLayoutPass : GraphPass<"nn-alter-op-layout"> {
  let summary = "Choose a layout for every op, and transform between them";
  let description = [{
    Looks through existing transforms to the logical graph, so it can re-block,
    and a second run changes nothing. The target proposes layouts, each op says
    through `LayoutOpInterface` which are legal for it, and the target prices
    those and the transforms between them. The least total is found as a PBQP.
    A transform costs what it adds to its producer's store, once for all users.

    ```
    add(conv(x, w), y)
      =>  to<NCHW>(add(conv(to<NCHW8c>(x), to<OIHW8i8o>(w)), to<NCHW8c>(y)))
    ```

    Layouts flow through `scf` and `affine` regions, and through calls of private
    functions, whose types change to match. Costs count each trip of a loop, and
    what does not change in a loop is made before it. The arguments and results
    of other functions, and the operands of other ops, keep their layouts.
    Transforms of constants cost nothing, and are folded.

    With `layout`, every convolution and pool that can work in that layout does,
    and other ops follow where they can. A layout applies at any rank, so `NHWC`
    also means `NWC` and `NDHWC`. The attribute `nn.pin = #nn.layout<...>` does
    the same for one op.

    The target may require layouts, and refuse an op in some or all of them. Each
    proposal that is dropped gets a remark, and if no plan is left, an error names
    the op and the reason. For a target with a device, the same problem chooses
    where each op and transform runs, which is left on it as `nn.place`.
  }];
  let options = [
    targetOption,
    Option<"layout", "layout", "std::string", "",
           "The data layout to use, such as NHWC or NCHW8c">,
    Option<"kernelLayout", "kernel-layout", "std::string", "",
           "The kernel layout to use, such as HWIO">,
    Option<"foldWeights", "fold-weights", "bool", "true",
           "Evaluate the transforms of constants">,
  ];
}

def ConvertNNToLinalgPass : Pass<"convert-nn-to-linalg"> {
  let summary = "Lower nn to linalg on tensors";
  let description = [{
    Leaves only upstream dialects. A convolution becomes a named op where linalg
    has one for its layouts, and otherwise a `linalg.generic` tagged with its
    kind and layout. Transforms become `linalg.pack`, `linalg.unpack` and
    `linalg.transpose`. No indexing map has a `mod` or a division.

    Ops on 16-bit floats compute in f32. `si8` becomes `i8`, with a `tensor.bitcast`
    where it meets the IR around it.
  }];
  let options = [
    ListOption<"keep", "keep", "std::string",
               "Ops that stay in nn, such as nn.conv, or device for those that "
               "the layout pass has placed there">,
    Option<"lowerPacks", "lower-packs", "bool", "false",
           "Write packs and unpacks as pads, reshapes and transposes, which "
           "upstream can bufferize">,
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::relayout::nn::NNDialect",
  ];
}

def ConvertLinalgToNNPass : GraphPass<"convert-linalg-to-nn"> {
  let summary = "Raise networks from linalg and tensor to nn";
  let description = [{
    Raises convolutions, pools and matrix products, named or generic and in any
    layout, and every op on tensors that is connected to one. Each op is raised
    wholly or left as it is, with a remark that says why.

    1. The indexing maps tell a window or a product, and the role of each loop.
       What it accumulates into becomes a bias.
    2. Any other body becomes one nn op for each scalar op. Arithmetic on
       `linalg.index` folds to tables, and `tensor.extract` becomes slices,
       resizes and gathers. A scalar op with no rule, such as `math.atan`,
       stays in a `linalg.map` of its own.
    3. Transposes move past their users until they cancel.
    4. Relus, sigmoids, softmaxes, means, average pools, and transposed and
       grouped convolutions are put together again from their parts.

    ```
    relu(linalg.conv_2d_nhwc_fhwc(tensor.pad(x), w, broadcast(b)))
      =>  transpose(relu(nn.conv(transpose(x), transpose(w)) + b))
    ```

    Loads of constant globals become constants. Three things follow the
    frameworks rather than the letter of the input. A `cf.assert` that a divisor
    is not zero is dropped, and so is one on an index, which a gather checks; any
    other keeps its op from being raised. A variance of `f32` that was widened to
    `f64` gets that accuracy from subtracting its mean twice. An arg-max takes a
    NaN for the largest.

    The result is in plain layouts. `--nn-optimize` absorbs the last transposes,
    and `--convert-nn-to-linalg` hands the graph back.
  }];
  let dependentDialects = ["::relayout::nn::NNDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
  let options = [
    Option<"everything", "everything", "bool", "false",
           "Also raise the ops that no convolution or product is connected to">,
  ];
}

def ExposeLayoutsPass : GraphPass<"nn-expose-layouts"> {
  let summary = "Make every tensor plain where it meets another dialect";
  let description = [{
    Other dialects' ops see only the physical shape of a tensor. Where one hands
    a tensor in a layout to an nn op, or takes one from it, this pass says with
    plain ops what those dimensions mean. No type changes.

    ```
    nn.conv(x as <NHWC>)  =>  nn.conv(to<NHWC>(transpose(x)))
    ```

    The other ops can then be raised, inlined or folded away, and no two nn ops
    meet in different layouts. Raising does this by itself. Constants stay as
    they are, and so do the arguments and results of functions if none is called.
  }];
}

def UnrollLoopsPass : GraphPass<"nn-unroll-loops"> {
  let summary = "Unroll the loops that have constant trip counts";
  let description = [{
    Kernels are made from straight-line code. An `scf.while` that only counts
    becomes an `scf.for` first. A loop that computes no tensor stays.
  }];
  let options = [
    Option<"maxOps", "max-ops", "uint64_t", "100000",
           "The most ops that one loop may become">,
  ];
}

#endif // RELAYOUT_PASSES_PASSES_TD
