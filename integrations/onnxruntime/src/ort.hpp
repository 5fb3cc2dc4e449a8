// ONNX Runtime's C++ wrappers, over the table of functions that it hands to a plugin.
#pragma once

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include "common/error.hpp"

static_assert(ORT_API_VERSION >= 24,
              "the provider needs the headers of ONNX Runtime 1.24 or later");

namespace kiln::onnx {

constexpr const char *provider_name = "KilnExecutionProvider";
// The oldest interface that has all that we use. Asking for no more lets a build with newer headers
// run on older releases.
constexpr uint32_t api_version = 24;

// No exception may reach ONNX Runtime, so every function that it calls runs its body in this.
template <typename body_t>
OrtStatus *status_of(const body_t &body) noexcept {
    try {
        body();
        return nullptr;
    } catch (const Ort::Exception &failure) {
        return Ort::GetApi().CreateStatus(failure.GetOrtErrorCode(), failure.what());
    } catch (const kiln::error &failure) {
        const bool is_callers = failure.status == status::invalid_arguments;
        return Ort::GetApi().CreateStatus(is_callers ? ORT_INVALID_ARGUMENT : ORT_FAIL,
                                          failure.what());
    } catch (const std::exception &failure) {
        return Ort::GetApi().CreateStatus(ORT_FAIL, failure.what());
    }
}

inline bool logs(const Ort::Logger &logger, OrtLoggingLevel level) {
    return level >= logger.GetLoggingSeverityLevel();
}

template <typename... parts_t>
void write_log(const Ort::Logger &logger, OrtLoggingLevel level, const parts_t &...parts) {
    if (!logs(logger, level)) return;
    Ort::ThrowOnError(
        logger.LogMessage(level, "kiln", 0, provider_name, impl::text(parts...).c_str()));
}

} // namespace kiln::onnx
