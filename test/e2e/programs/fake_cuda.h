// What the stand-in for the CUDA driver lends to a caller of a model.

#ifndef RELAYOUT_TEST_E2E_PROGRAMS_FAKE_CUDA_H
#define RELAYOUT_TEST_E2E_PROGRAMS_FAKE_CUDA_H

#include <stddef.h>

enum FakeStream { kInPrimaryContext, kInOwnContext, kCapturing };

void *fakeStream(enum FakeStream kind);
void *fakeTensor(size_t bytes);
/// Whether the last kernels on a caller's stream were given `tensor`.
int fakeWasUsed(const void *tensor);

#endif
