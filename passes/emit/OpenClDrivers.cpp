//===- OpenClDrivers.cpp - Keeping a driver's LLVM from ours --------------===//

#include "passes/emit/OpenClDrivers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"

#include <dlfcn.h>

using namespace llvm;

/// One that fails to load is the loader's to skip.
static void openDriver(StringRef library) {
  dlopen(library.str().c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND);
}

/// Follows the conventions of `cl_khr_icd` and its loaders. `place` is a folder
/// of files that each name a library, or one such file, or a library.
static void openDrivers(const std::string &place) {
  std::error_code error;
  if (StringRef(place).ends_with(".icd")) {
    if (auto file = MemoryBuffer::getFile(place))
      openDriver((*file)->getBuffer().trim());
  } else if (!sys::fs::is_directory(place)) {
    openDriver(place);
  } else {
    for (sys::fs::directory_iterator entry(place, error), end;
         !error && entry != end; entry.increment(error))
      if (StringRef(entry->path()).ends_with(".icd"))
        openDrivers(entry->path());
  }
}

void relayout::isolateOpenClDrivers() {
  auto getSetting = [](StringRef name, const std::string &otherwise) {
    std::string value = sys::Process::GetEnv(name).value_or("");
    return value.empty() ? otherwise : value;
  };
  openDrivers(getSetting("OCL_ICD_VENDORS", getSetting("OPENCL_VENDOR_PATH",
                                                       "/etc/OpenCL/vendors")));
  std::string libraries = getSetting("OCL_ICD_FILENAMES", "");
  for (StringRef library : split(libraries, ':'))
    if (!library.empty())
      openDriver(library);
}
