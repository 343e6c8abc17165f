//===- Plugin.cpp - The entry points that ONNX Runtime looks for ----------===//

#include "tools/provider/Provider.h"

#include <span>

using namespace relayout::provider;

/// It offers the processor, and uses the host's own memory there.
static OrtEpFactory makeFactory() {
  OrtEpFactory factory{};
  factory.ort_version_supported = ORT_API_VERSION;
  factory.GetName = [](const OrtEpFactory *) noexcept { return kName; };
  factory.GetVendor = [](const OrtEpFactory *) noexcept { return "Relayout"; };
  factory.GetVendorId = [](const OrtEpFactory *) noexcept { return 0U; };
  factory.GetVersion = [](const OrtEpFactory *) noexcept {
    return RELAYOUT_VERSION;
  };
  factory.GetSupportedDevices =
      [](OrtEpFactory *self, const OrtHardwareDevice *const *all, size_t count,
         OrtEpDevice **devices, size_t room, size_t *made) noexcept {
        *made = 0;
        return guard([&] {
          for (const OrtHardwareDevice *device : std::span(all, count))
            if (*made == 0 && room > 0 &&
                Ort::ConstHardwareDevice(device).Type() ==
                    OrtHardwareDeviceType_CPU)
              Ort::ThrowOnError(Ort::GetEpApi().CreateEpDevice(
                  self, device, nullptr, nullptr, &devices[(*made)++]));
        });
      };
  factory.CreateEp = [](OrtEpFactory *, const OrtHardwareDevice *const *,
                        const OrtKeyValuePairs *const *, size_t,
                        const OrtSessionOptions *options,
                        const OrtLogger *logger, OrtEp **provider) noexcept {
    return guard([&] {
      *provider = std::make_unique<Provider>(options, logger).release();
    });
  };
  factory.ReleaseEp = [](OrtEpFactory *, OrtEp *provider) noexcept {
    delete static_cast<Provider *>(provider);
  };
  factory.CreateAllocator = [](OrtEpFactory *, const OrtMemoryInfo *,
                               const OrtKeyValuePairs *,
                               OrtAllocator **allocator) noexcept {
    return guard([&] { *allocator = nullptr; });
  };
  factory.ReleaseAllocator = [](OrtEpFactory *, OrtAllocator *) noexcept {};
  factory.CreateDataTransfer = [](OrtEpFactory *,
                                  OrtDataTransferImpl **transfer) noexcept {
    return guard([&] { *transfer = nullptr; });
  };
  factory.IsStreamAware = [](const OrtEpFactory *) noexcept { return false; };
  return factory;
}

// NOLINTBEGIN(readability-identifier-naming): the host chooses these names.
extern "C" OrtStatus *CreateEpFactories(const char *, const OrtApiBase *host,
                                        const OrtLogger *,
                                        OrtEpFactory **factories, size_t room,
                                        size_t *made) {
  const OrtApi *api = host->GetApi(ORT_API_VERSION);
  if (!api)
    return host->GetApi(1)->CreateStatus(
        ORT_FAIL, "Relayout's provider needs a newer ONNX Runtime");
  Ort::InitApi(api);
  return guard([&] {
    *made = 0;
    if (room > 0)
      factories[(*made)++] = new OrtEpFactory(makeFactory());
  });
}

extern "C" OrtStatus *ReleaseEpFactory(OrtEpFactory *factory) {
  delete factory;
  return nullptr;
}
// NOLINTEND(readability-identifier-naming)
