// RUN: not relayout run %s --target=z80 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: {{.*}}z80
// RUN: not relayout explain %s --layout=OIHW 2>&1 | FileCheck %s --check-prefix=LAYOUT
// LAYOUT: error: {{.*}}'OIHW' is not a data layout
// RUN: not relayout run %s --repeat=0 2>&1 | FileCheck %s --check-prefix=REPEAT
// REPEAT: error: --repeat must be at least 1
// RUN: not relayout run %s --threads=0 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: not relayout run %s --threads=1025 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: error: --threads must be from 1 to 1024
// RUN: not relayout run %s --target=interpreter --profile 2>&1 | FileCheck %s --check-prefix=PROFILE
// PROFILE: error: --profile needs a compiled target

// A compile that fails, however late, leaves the library and its header alone.
// RUN: rm -rf %t && mkdir %t && echo old > %t/model.so && echo old > %t/model.h
// RUN: not relayout compile %s -o %t/model.so --target=interpreter 2>&1 | FileCheck %s --check-prefix=INTERPRETER
// INTERPRETER: error: target 'interpreter' has no code
// RUN: not relayout compile %s -o %t/model.so --name=2fast 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: --name must be a C identifier, not '2fast'
// RUN: not relayout compile %s -o %t/model.h 2>&1 | FileCheck %s --check-prefix=HEADER
// HEADER: is where the header goes
// RUN: not relayout compile %s -o %t/model.so --emit=punchcard 2>&1 | FileCheck %s --check-prefix=EMIT
// EMIT: punchcard
// RUN: env CC=no-such-compiler not relayout compile %s -o %t/model.so 2>&1 | FileCheck %s --check-prefix=NO-CC
// NO-CC: error: {{.*}}linking needs CC, 'no-such-compiler', which was not found
// RUN: env CC=false not relayout compile %s -o %t/model.so 2>&1 | FileCheck %s --check-prefix=LINK
// LINK: error: {{.*}}linking with {{.*}}false failed
// RUN: cat %t/* | FileCheck %s --check-prefix=KEPT --match-full-lines --implicit-check-not='{{[a-z]}}'
// KEPT-COUNT-2: old
// RUN: ls -A %t | count 2

func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = nn.relu %x : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
