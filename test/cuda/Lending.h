// What the simulated CUDA driver lends to a caller of a model, in C.

#ifndef RELAYOUT_TEST_CUDA_LENDING_H
#define RELAYOUT_TEST_CUDA_LENDING_H

// NOLINTBEGIN(modernize-*,performance-enum-size)
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum LentStream { kInPrimaryContext, kInOwnContext, kCapturing };

void *lendStream(enum LentStream kind);
/// Memory of the device, which every context can use.
void *lendTensor(size_t bytes);
/// Where the host finds that.
void *peekAtTensor(const void *tensor);
/// Runs every kernel that the capturing stream has ever been given.
void replayCaptured(void);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,performance-enum-size)

#endif
