"""Usage: long_chain.py COUNT. Writes that many elementwise ops, and then a product."""

import sys

count = int(sys.argv[1])
print("!m = tensor<4x4xf32>\nfunc.func @main(%v0: !m) -> !m {")
for i in range(count):
    print(f"%v{i + 1} = linalg.tanh ins(%v{i} : !m) outs(%v0 : !m) -> !m")
print(f"%y = linalg.matmul ins(%v{count}, %v0 : !m, !m) outs(%v0 : !m) -> !m\nreturn %y : !m\n}}")
