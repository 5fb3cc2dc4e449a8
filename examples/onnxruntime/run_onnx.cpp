// Runs an ONNX model of one float input with kiln's provider and without it, and compares the two.
// It links ONNX Runtime alone: the provider is loaded by its path.
#include <onnxruntime_cxx_api.h>

#include <cmath>
#include <cstdio>
#include <random>

namespace {

Ort::SessionOptions options_with_kiln(Ort::Env &env, const char *library) {
    env.RegisterExecutionProviderLibrary("kiln", library);
    Ort::SessionOptions options;
    for (const Ort::ConstEpDevice &device : env.GetEpDevices())
        if (std::string(device.EpName()) == "KilnExecutionProvider")
            options.AppendExecutionProvider_V2(env, {device}, Ort::KeyValuePairs());

    return options;
}

// The first output for seeded noise. Sizes that the model leaves open are set to 32.
std::vector<float> run(Ort::Session session) {
    std::vector<int64_t> shape = session.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape();
    for (int64_t &size : shape) size = size < 0 ? 32 : size;
    const Ort::AllocatorWithDefaultOptions allocator;
    Ort::Value input = Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
    std::mt19937 random(1);
    std::normal_distribution<float> noise;
    const size_t count = input.GetTensorTypeAndShapeInfo().GetElementCount();
    std::generate_n(input.GetTensorMutableData<float>(), count, [&] { return noise(random); });

    const std::string from = session.GetInputNames().at(0), to = session.GetOutputNames().at(0);
    const char *const from_name = from.c_str(), *const to_name = to.c_str();
    const auto outputs = session.Run(Ort::RunOptions(), &from_name, &input, 1, &to_name, 1);
    const float *values = outputs[0].GetTensorData<float>();
    return {values, values + outputs[0].GetTensorTypeAndShapeInfo().GetElementCount()};
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 3) {
        std::fputs("usage: run_onnx PATH/libonnxruntime_ep_kiln.so MODEL.onnx\n", stderr);
        return 2;
    }
    Ort::Env env;
    const std::vector<float> ours = run({env, argv[2], options_with_kiln(env, argv[1])});
    const std::vector<float> theirs = run({env, argv[2], Ort::SessionOptions()});
    env.UnregisterExecutionProviderLibrary("kiln");

    double error = 0, size = 0;
    for (size_t i = 0; i < theirs.size(); i++) {
        error += std::pow(ours.at(i) - theirs[i], 2);
        size += std::pow(theirs[i], 2);
    }
    std::printf("%zu values differ from the CPU provider's by %.1e of their norm\n", ours.size(),
                std::sqrt(error / size));
    return 0;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "run_onnx: %s\n", failure.what());
    return 1;
}
