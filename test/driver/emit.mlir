// RUN: relayout compile %s -o - --emit=asm --target=x86-avx2 --layout=NCHW8c | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm
// RUN: relayout compile %s -o - --emit=asm --target=x86-avx512 --layout=NCHW16c | FileCheck %s --check-prefix=AVX512
// RUN: relayout compile %s -o - --emit=asm --target=x86-avx512 --limit-to-avx2 | FileCheck %s --check-prefix=AVX2 --implicit-check-not=zmm
// AVX2: vfmadd{{.*}}ymm
// AVX512: vfmadd{{.*}}zmm

// RUN: relayout compile %s -o %t.ll --emit=llvm --target=x86-avx512 --name=net
// RUN: FileCheck %s --check-prefix=LLVM < %t.ll
// RUN: FileCheck %s --check-prefix=HEADER < %t.h
// LLVM-DAG: define {{.*}}i32 @net_create(
// LLVM-DAG: define {{.*}}i32 @net_run(
// HEADER: #define NET_INSTRUCTION_SET "AVX-512
// HEADER: #define NET_INPUT_COUNT 2
// HEADER-NEXT: #define NET_INPUT_0_NAME "image"
// HEADER-NEXT: #define NET_INPUT_0_TYPE "float32"
// HEADER-NEXT: #define NET_INPUT_0_RANK 4
// HEADER-NEXT: #define NET_INPUT_0_SHAPE {1, 16, 4, 4}
// HEADER-NEXT: #define NET_INPUT_0_BYTES ((size_t)1024)
// HEADER-NOT: net_run_batch

!x = tensor<1x16x4x4xf32>

func.func @main(%x: !x {nn.name = "image"}, %w: tensor<16x16x1x1xf32>) -> !x {
  %0 = nn.conv %x, %w : (!x, tensor<16x16x1x1xf32>) -> !x
  return %0 : !x
}
