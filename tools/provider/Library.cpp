//===- Library.cpp - A compiled part, loaded ------------------------------===//

#include "tools/provider/Library.h"

#include "lib/runtime/Runtime.h"

#include <dlfcn.h>

using namespace relayout::provider;

/// Given a name that it has seen, the loader returns the library that had it,
/// and descriptors are reused.
static std::string findUnusedName(std::string path) {
  while (void *earlier = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(earlier);
    path.insert(0, "/.");
  }
  return path;
}

Library::Library(MemoryFile file)
    : image(std::move(file)),
      code(dlopen(findUnusedName(image.getPath()).c_str(), RTLD_NOW), dlclose) {
  if (!code)
    fail(std::string("cannot load the compiled code: ") + dlerror());
  auto find = [&]<typename Pointer>(Pointer &function, const char *name) {
    function = reinterpret_cast<Pointer>(dlsym(code.get(), name));
    if (!function)
      fail(std::string("the compiled code has no function ") + name);
  };
  find(create, "model_create");
  find(bind, "model_bind");
  find(outputShape, "model_output_shape");
  find(workspaceSize, "model_workspace_size");
  find(run, "model_run");
  find(borrow, "model_internal_borrow");
  find(serve, "model_internal_serve");
  find(dismiss, "model_internal_dismiss");
  find(error, "model_error");
  find(destroy, "model_destroy");
  createHandle();
}

Library::Handle Library::createHandle() const {
  void *handle = nullptr;
  check(create(1, &handle));
  return {handle, destroy};
}

void Library::check(int status) const {
  if (status != runtime::kSuccess)
    fail(error(),
         status == runtime::kInvalidArgument ? ORT_INVALID_ARGUMENT : ORT_FAIL);
}
