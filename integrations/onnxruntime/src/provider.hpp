// The provider of one session. It claims regions of the model, and compiles each into one node.
#pragma once

#include "graph/options.hpp"
#include "pool.hpp"

namespace kiln::onnx {

class provider_t : public OrtEp {
public:
    provider_t(const graph::options_t &options, const OrtLogger *logger);

    const graph::options_t options;
    const Ort::Logger logger;
    thread_counter_t threads;

private:
    void claim(Ort::ConstGraph model, OrtEpGraphSupportInfo *claims) const;
};

} // namespace kiln::onnx
