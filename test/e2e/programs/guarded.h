// Memory in which a stray read or write shows.

#ifndef RELAYOUT_TEST_E2E_PROGRAMS_GUARDED_H
#define RELAYOUT_TEST_E2E_PROGRAMS_GUARDED_H

#include "check.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/// QEMU 7 faults on the lanes that a masked load leaves out, so needs some
/// room.
#ifndef SPARE_BYTES
#define SPARE_BYTES 0
#endif

enum { kNanByte = 0xff };

/// NaNs that end `gap` bytes before a page that faults.
static inline unsigned char *allocate(size_t bytes, size_t gap) {
  gap += SPARE_BYTES;
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t usable = (bytes + gap + page) / page * page;
  unsigned char *start = mmap(NULL, usable + page, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED);
  CHECK(mprotect(start + usable, page, PROT_NONE) == 0);
  memset(start, kNanByte, usable);
  return start + usable - gap - bytes;
}

static inline const void *load(const char *path, size_t gap) {
  FILE *file = fopen(path, "rb");
  CHECK(file && fseek(file, 0, SEEK_END) == 0);
  size_t bytes = (size_t)ftell(file);
  unsigned char *data = allocate(bytes, gap);
  CHECK(fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, bytes, file) == bytes);
  fclose(file);
  return data;
}

static inline void store(const char *path, const void *data, size_t bytes) {
  FILE *file = fopen(path, "wb");
  CHECK(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0);
}

#endif // RELAYOUT_TEST_E2E_PROGRAMS_GUARDED_H
