// library_t on top of dnnl.hpp.
#include "../library.hpp"

#include "../layout.hpp"
#include "../text.hpp"
#include "translate.hpp"

#include <cstring>
#include <map>

#ifdef BENCHDNN_EMULATOR
#include "emulator/emulator.hpp"
#endif

namespace benchdnn {
namespace {

using dnnl::cpu_isa;
using dnnl::memory;

// In the order of isa_names.
const cpu_isa isas[] = {cpu_isa::sse41,
                        cpu_isa::avx,
                        cpu_isa::avx2,
                        cpu_isa::avx2_vnni,
                        cpu_isa::avx512_core,
                        cpu_isa::avx512_core_vnni,
                        cpu_isa::avx512_core_bf16,
                        cpu_isa::avx512_core_amx};

template <typename Call>
auto translating_errors(const Call &call) {
    try {
        return call();
    } catch (const dnnl::error &error) {
        const auto status = int(error.status);
        throw refusal_t(status == int(dnnl_unimplemented)       ? refusal_t::unimplemented
                        : status == int(dnnl_invalid_arguments) ? refusal_t::invalid_arguments
                                                                : refusal_t::other,
                        error.what());
    }
}

const dnnl::engine &engine() {
    static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
    return cpu;
}

class adapted_t : public primitive_t {
public:
    explicit adapted_t(const problem_t &problem)
        : problem_(problem), created_(create_primitive(engine(), problem)), stream_(engine()) {}

    std::string implementation() const override { return created_.descriptor.impl_info_str(); }
    std::size_t bytes(const std::string &name) const override { return desc(name).get_size(); }

    bool has_format(const std::string &name, const format_t &format) const override {
        const tensor_t &tensor = problem_.at(name);
        return desc(name) == to_desc(tensor.dims, tensor.type, format);
    }

    void bind(const std::string &name, void *buffer) override {
        if (const tensor_t *tensor = problem_.find(name); tensor && tensor->is_on_host) {
            host_scalars_[name] = buffer;
            return;
        }
        translating_errors(
            [&] { arguments_[argument_id(name)] = memory(desc(name), engine(), buffer); });
    }

    void pack(const std::string &name, void *data) override {
        translating_errors([&] { reorder(plain(name, data), arguments_.at(argument_id(name))); });
    }

    void unpack(const std::string &name, void *data) override {
        translating_errors([&] { reorder(arguments_.at(argument_id(name)), plain(name, data)); });
    }

    void execute() override {
        read_host_scalars();
        translating_errors([&] { created_.primitive.execute(stream_, arguments_); });
        stream_.wait();
    }

    void execute_share([[maybe_unused]] int share, [[maybe_unused]] int shares) override {
#ifdef BENCHDNN_KILN
        read_host_scalars();
        translating_errors([&] { created_.primitive.execute_share(arguments_, share, shares); });
#else
        throw unsupported_t("oneDNN does not run in shares");
#endif
    }

private:
    // Such a memory holds a value, and not an address.
    void read_host_scalars() {
        for (const auto &[name, buffer] : host_scalars_) {
            const memory::desc scalar = memory::desc::host_scalar(desc(name).get_data_type());
            const auto holding = [&, from = buffer](auto value) {
                std::memcpy(&value, from, sizeof value);
                return memory(scalar, value);
            };
            arguments_[argument_id(name)] =
                size_of(problem_.at(name).type) == 1 ? holding(int8_t()) : holding(int32_t());
        }
    }

    memory::desc desc(const std::string &name) const {
        if (name == "scratchpad") return created_.descriptor.scratchpad_desc();
        if (name == "workspace") return created_.descriptor.workspace_desc();
        const tensor_t &tensor = problem_.at(name);
        if (name.starts_with("scales.") || name.starts_with("zero_points."))
            return to_desc({volume(tensor.dims)}, tensor.type, row_major(1));
        if (tensor.format.tag != "any") return to_desc(tensor.dims, tensor.type, tensor.format);
        return created_.descriptor.query_md(dnnl::query::exec_arg_md, argument_id(name));
    }

    memory plain(const std::string &name, void *data) const {
        const tensor_t &tensor = problem_.at(name);
        return {to_desc(tensor.dims, tensor.type, row_major(tensor.dims.size())), engine(), data};
    }

    void reorder(const memory &from, const memory &to) {
        dnnl::reorder(from, to).execute(stream_, {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
        stream_.wait();
    }

    const problem_t &problem_;
    created_t created_;
    dnnl::stream stream_;
    std::unordered_map<int, memory> arguments_;
    std::map<std::string, const void *> host_scalars_;
};

std::string effective_isa() {
    const cpu_isa effective = dnnl::get_effective_cpu_isa();
    for (std::size_t i = 0; i < std::size(isas); ++i)
        if (isas[i] == effective) return split(isa_names, ' ')[i];
    return "best";
}

bool select_isa(const std::string &name, bool emulate) {
    const cpu_isa isa = isas[choice(name, isa_names)];
#ifdef BENCHDNN_EMULATOR
    if (emulate && !kiln::emulator::enable(isa)) return false;
#else
    if (emulate) throw std::runtime_error("--emulate needs kiln, built with the emulator");
#endif
    return dnnl::set_max_cpu_isa(isa) == dnnl::status::success && effective_isa() == name;
}

std::unique_ptr<primitive_t> create(const problem_t &problem) {
    return translating_errors([&] { return std::make_unique<adapted_t>(problem); });
}

} // namespace
} // namespace benchdnn

const benchdnn::library_t *benchdnn_library() {
    using namespace benchdnn;
    static const library_t library{select_isa, effective_isa, create};
    return &library;
}
