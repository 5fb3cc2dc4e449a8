// The library's two exported functions, and the factory through which sessions get the provider.
#include "kiln/runtime.hpp"
#include "provider.hpp"

namespace kiln::onnx {
namespace {

// ONNX Runtime keeps a provider's options among the session's, under this prefix.
graph::options_t options_of(const OrtSessionOptions *session) {
    constexpr std::string_view prefix = "ep.kilnexecutionprovider.";
    OrtKeyValuePairs *entries = nullptr;
    Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(session, &entries));
    std::map<std::string, std::string> given;
    for (const auto &[key, value] : Ort::KeyValuePairs(entries).GetKeyValuePairs())
        if (key.starts_with(prefix)) given[key.substr(prefix.size())] = value;
    return graph::parse_options(given);
}

struct factory_t : OrtEpFactory {
    factory_t() : OrtEpFactory{} {
        ort_version_supported = api_version;
        GetName = [](const OrtEpFactory *) noexcept { return provider_name; };
        GetVendor = [](const OrtEpFactory *) noexcept { return "kiln"; };
        GetVendorId = [](const OrtEpFactory *) noexcept { return uint32_t(0); };
        GetVersion = [](const OrtEpFactory *self) noexcept {
            return static_cast<const factory_t *>(self)->version_.c_str();
        };
        GetSupportedDevices = find_devices;
        CreateEp = create_provider;
        ReleaseEp = [](OrtEpFactory *, OrtEp *ep) noexcept {
            delete static_cast<provider_t *>(ep);
        };

        // Tensors live in ONNX Runtime's own memory, and there is nothing to copy or to wait for.
        CreateAllocator = [](OrtEpFactory *, const OrtMemoryInfo *, const OrtKeyValuePairs *,
                             OrtAllocator **allocator) noexcept -> OrtStatus * {
            *allocator = nullptr;
            return nullptr;
        };
        ReleaseAllocator = [](OrtEpFactory *, OrtAllocator *) noexcept {};
        CreateDataTransfer = [](OrtEpFactory *,
                                OrtDataTransferImpl **transfer) noexcept -> OrtStatus * {
            *transfer = nullptr;
            return nullptr;
        };
        IsStreamAware = [](const OrtEpFactory *) noexcept { return false; };
    }

private:
    // One device stands for all the CPUs.
    static OrtStatus *find_devices(OrtEpFactory *self, const OrtHardwareDevice *const *devices,
                                   size_t count, OrtEpDevice **found, size_t room,
                                   size_t *found_count) noexcept {
        return status_of([&] {
            const auto *cpu = std::find_if(devices, devices + count, [](const auto *device) {
                return Ort::ConstHardwareDevice(device).Type() == OrtHardwareDeviceType_CPU;
            });
            *found_count = 0;
            if (cpu == devices + count || room == 0) return;
            Ort::ThrowOnError(Ort::GetEpApi().CreateEpDevice(self, *cpu, nullptr, nullptr, found));
            *found_count = 1;
        });
    }

    static OrtStatus *create_provider(OrtEpFactory *, const OrtHardwareDevice *const *,
                                      const OrtKeyValuePairs *const *, size_t,
                                      const OrtSessionOptions *session, const OrtLogger *logger,
                                      OrtEp **provider) noexcept {
        return status_of([&] {
            *provider = std::make_unique<provider_t>(options_of(session), logger).release();
        });
    }

    std::string version_ =
        impl::text(version()->major, ".", version()->minor, ".", version()->patch);
};

} // namespace
} // namespace kiln::onnx

extern "C" {

[[gnu::visibility("default")]] OrtStatus *CreateEpFactories(const char *, const OrtApiBase *base,
                                                            const OrtLogger *,
                                                            OrtEpFactory **factories, size_t room,
                                                            size_t *count) {
    using namespace kiln::onnx;
    const OrtApi *api = base->GetApi(api_version);
    if (api == nullptr)
        return base->GetApi(1)->CreateStatus(ORT_FAIL, "kiln needs ONNX Runtime 1.24 or later");
    Ort::InitApi(api);
    return status_of([&] {
        kiln::impl::require(room >= 1, "there is no room for kiln's factory");
        factories[0] = new factory_t;
        *count = 1;
    });
}

[[gnu::visibility("default")]] OrtStatus *ReleaseEpFactory(OrtEpFactory *factory) {
    delete static_cast<kiln::onnx::factory_t *>(factory);
    return nullptr;
}
}
