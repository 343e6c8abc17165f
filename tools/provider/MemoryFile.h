//===- MemoryFile.h - A file that no other process can change ---*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_PROVIDER_MEMORYFILE_H
#define RELAYOUT_TOOLS_PROVIDER_MEMORYFILE_H

#include "tools/provider/Host.h"

#include <cstring>
#include <fstream>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace relayout::provider {

inline std::string readFile(const std::string &path) {
  std::ifstream file(path);
  if (!file)
    fail("cannot read " + path + ": " + std::strerror(errno));
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

class MemoryFile {
public:
  MemoryFile() : descriptor(memfd_create("relayout", MFD_CLOEXEC)) {
    if (descriptor < 0)
      fail(std::string("cannot make a file in memory: ") +
           std::strerror(errno));
  }
  explicit MemoryFile(std::string_view contents) : MemoryFile() {
    if (!(std::ofstream(getPath()) << contents << std::flush))
      fail("cannot fill a file in memory");
  }
  MemoryFile(MemoryFile &&other) noexcept
      : descriptor(std::exchange(other.descriptor, -1)) {}
  ~MemoryFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  int getDescriptor() const { return descriptor; }
  std::string getPath() const {
    return "/proc/self/fd/" + std::to_string(descriptor);
  }
  std::string read() const { return readFile(getPath()); }

private:
  int descriptor;
};

} // namespace relayout::provider

#endif // RELAYOUT_TOOLS_PROVIDER_MEMORYFILE_H
