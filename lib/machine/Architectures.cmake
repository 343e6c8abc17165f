# The architectures that models are linked for. Each has a folder in lib/runtime, and
# rows in CpuMachine.cpp.
set(RELAYOUT_ARCHITECTURES x86_64 aarch64)
# Its run-time support would otherwise call libgcc for each atomic operation.
set(RELAYOUT_RUNTIME_OPTIONS_aarch64 -mno-outline-atomics)
