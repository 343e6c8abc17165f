//===- Memory.cpp - Memory that notices misuse ----------------------------===//

#include "test/cuda/Memory.h"

using namespace simulator;

Region::Region(size_t size) : bytes(size, UINT8_MAX) { forgetStamps(); }

/// Pages from `calloc` take no room until they are used.
void Region::forgetStamps() {
  for (Stamps *stamps : {&writes, &reads}) {
    stamps->reset(
        static_cast<Stamp *>(std::calloc(bytes.size() + 1, sizeof(Stamp))));
    if (!*stamps)
      fail("the host has too little memory");
  }
}

uint64_t GlobalMemory::allocate(size_t bytes) {
  regions.push_back(std::make_unique<Region>(bytes));
  return uint64_t{regions.size()} << kOffsetBits;
}

void GlobalMemory::release(uint64_t address) {
  find(address, 1);
  if (getOffset(address))
    fail("only a whole allocation can be freed");
  regions[getNumber(address)].reset();
}

void GlobalMemory::forgetStamps() {
  now = 1;
  for (const std::unique_ptr<Region> &region : regions)
    if (region)
      region->forgetStamps();
}

void GlobalMemory::refuse(uint64_t address, size_t bytes) const {
  uint64_t number = getNumber(address);
  if (number >= regions.size() || getOffset(address) >> (kOffsetBits - 1))
    fail("out of bounds: the address is in no allocation");
  if (!regions[number])
    fail("use of freed memory");
  fail("out of bounds: " + std::to_string(bytes) + " bytes at " +
       std::to_string(getOffset(address)) + " in an allocation of " +
       std::to_string(regions[number]->bytes.size()));
}
