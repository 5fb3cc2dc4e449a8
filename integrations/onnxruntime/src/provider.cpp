// Answers ONNX Runtime's two questions: which nodes kiln takes, and how they are run.
#include "provider.hpp"

#include "partition.hpp"
#include "translation.hpp"

namespace kiln::onnx {
namespace {

graph::network_t network_of(Ort::ConstGraph region, Ort::ConstNode fused) {
    builder_t builder(builder_t::purpose_t::run);
    for (const Ort::ConstValueInfo &input : fused.GetInputs()) builder.add_input(input);
    for (const Ort::ConstNode &node : region.GetNodes()) translate(node, builder);
    for (const Ort::ConstValueInfo &output : fused.GetOutputs())
        builder.network.output(builder.value_of(output));
    return std::move(builder.network);
}

// Some nodes of the model, which ONNX Runtime has replaced with one.
class region_t : public OrtNodeComputeInfo {
public:
    region_t(provider_t &provider, Ort::ConstGraph nodes, Ort::ConstNode fused)
        : OrtNodeComputeInfo{}, provider_(provider),
          graph_(network_of(nodes, fused), provider.options) {
        ort_version_supported = api_version;
        CreateState = [](OrtNodeComputeInfo *self, OrtNodeComputeContext *, void **state) {
            *state = self;
            return static_cast<OrtStatus *>(nullptr);
        };
        Compute = [](OrtNodeComputeInfo *self, void *, OrtKernelContext *context) {
            return status_of(
                [&] { static_cast<region_t *>(self)->run(Ort::KernelContext(context)); });
        };
        ReleaseState = [](OrtNodeComputeInfo *, void *) {};
    }

private:
    void run(const Ort::KernelContext &context) const {
        std::vector<std::vector<int64_t>> dims(context.GetInputCount());
        std::vector<graph::buffer_t> inputs(dims.size()), outputs(context.GetOutputCount());
        for (size_t i = 0; i < inputs.size(); i++) {
            const Ort::ConstValue input = context.GetInput(i);
            dims[i] = input.GetTensorTypeAndShapeInfo().GetShape();
            inputs[i] = {.data = const_cast<void *>(input.GetTensorRawData()), .dims = dims[i]};
        }
        const graph::call_t call = graph_.prepare(inputs);
        for (size_t i = 0; i < outputs.size(); i++) {
            const std::span<const int64_t> sizes = call.dims(i);
            Ort::UnownedValue output = context.GetOutput(i, sizes.data(), sizes.size());
            outputs[i] = {.data = output.GetTensorMutableRawData(), .dims = sizes};
        }

        session_pool_t pool(context, provider_.threads.count(context));
        graph::report_t report;
        const bool is_reported = logs(provider_.logger, ORT_LOGGING_LEVEL_VERBOSE);
        call.run(inputs, outputs, {.pool = &pool}, is_reported ? &report : nullptr);
        for (const graph::report_step_t &step : report.steps)
            write_log(provider_.logger, ORT_LOGGING_LEVEL_VERBOSE, step.milliseconds,
                      " ms: ", step.what, ", ", step.result, ", ", step.implementation, ", ",
                      step.names.empty() ? "" : step.names.back());
    }

    provider_t &provider_;
    graph::graph_t graph_;
};

OrtStatus *compile(OrtEp *provider, const OrtGraph **graphs, const OrtNode **fused, size_t count,
                   OrtNodeComputeInfo **compiled, OrtNode **) noexcept {
    return status_of([&] {
        std::vector<std::unique_ptr<region_t>> regions(count);
        for (size_t i = 0; i < count; i++)
            regions[i] =
                std::make_unique<region_t>(*static_cast<provider_t *>(provider),
                                           Ort::ConstGraph(graphs[i]), Ort::ConstNode(fused[i]));
        for (size_t i = 0; i < count; i++) compiled[i] = regions[i].release();
    });
}

} // namespace

provider_t::provider_t(const graph::options_t &options, const OrtLogger *logger)
    : OrtEp{}, options(options), logger(logger) {
    ort_version_supported = api_version;
    GetName = [](const OrtEp *) noexcept { return provider_name; };
    GetCapability = [](OrtEp *self, const OrtGraph *model, OrtEpGraphSupportInfo *claims) noexcept {
        return status_of(
            [&] { static_cast<provider_t *>(self)->claim(Ort::ConstGraph(model), claims); });
    };
    Compile = compile;
    ReleaseNodeComputeInfos = [](OrtEp *, OrtNodeComputeInfo **compiled, size_t count) noexcept {
        for (size_t i = 0; i < count; i++) delete static_cast<region_t *>(compiled[i]);
    };
}

void provider_t::claim(Ort::ConstGraph model, OrtEpGraphSupportInfo *claims) const {
    const partition_t parts = partition(model);
    // A region copies its constants, so ONNX Runtime may free them.
    const OrtNodeFusionOptions fusion{.ort_version_supported = api_version,
                                      .drop_constant_initializers = true};
    size_t taken = 0;
    for (const std::vector<const OrtNode *> &region : parts.regions) {
        Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(
            claims, region.data(), region.size(), &fusion));
        taken += region.size();
    }
    write_log(logger, ORT_LOGGING_LEVEL_INFO, "kiln takes ", taken, " of ",
              taken + parts.left.size(), " nodes, in ", parts.regions.size(), " regions");
    for (const auto &[node, reason] : parts.left)
        write_log(logger, ORT_LOGGING_LEVEL_INFO, "kiln leaves ", node.GetOperatorType(), " '",
                  node.GetName(), "': ", reason);
}

} // namespace kiln::onnx
