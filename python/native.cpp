// kiln._native: src/graph for Python. Tensors arrive as DLPack capsules, and enumerators by name.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "common/error.hpp"
#include "common/names.hpp"
#include "graph/options.hpp"
#include "weights_sample.hpp"

namespace kiln::python {
namespace {

namespace nb = nanobind;
using namespace graph;
using array_t = nb::ndarray<nb::ro, nb::device::cpu>;
using names_t = std::map<std::string, int, std::less<>>;

int number_of(const names_t &names, std::string_view name) {
    const auto found = names.find(name);
    impl::require(found != names.end(), "the graph knows no '", name, "'");
    return found->second;
}

op_t op_named(std::string_view name) {
    static const names_t names = [] {
        names_t all;
        for (int op = 0; op <= int(op_t::dynamic_zero_point); op++) all[name_of(op_t(op))] = op;
        return all;
    }();
    return op_t(number_of(names, name));
}

algorithm algorithm_named(std::string_view name) {
    static const names_t names = [] {
        using enum algorithm;
        names_t all;
        for (const auto &[first, last] : {std::pair{eltwise_relu, eltwise_hardswish},
                                          {pooling_max, pooling_avg_exclude_padding},
                                          {binary_add, binary_ne},
                                          {resampling_nearest, resampling_linear},
                                          {softmax_accurate, softmax_log}})
            for (int number = int(first); number <= int(last); number++)
                all[name_of(impl::algorithm_name_t{algorithm(number)})] = number;
        return all;
    }();
    return algorithm(number_of(names, name));
}

// `names` are those of the first enumerators, in order.
template <typename enum_t>
enum_t enumerator(std::string_view name, std::initializer_list<std::string_view> names) {
    const auto found = std::find(names.begin(), names.end(), name);
    impl::require(found != names.end(), "the graph knows no '", name, "'");
    return enum_t(found - names.begin());
}

type_t type_named(std::string_view name) {
    if (name == "s64") return type_t::s64;
    return enumerator<type_t>(name, {"undef", "f16", "bf16", "f32", "s32", "s8", "u8"});
}

// Takes the attributes out of a dictionary, one by one.
class attribute_reader_t {
public:
    explicit attribute_reader_t(const nb::dict &given) : given_(given) {}

    template <typename value_t>
    void operator()(const char *name, value_t &value) {
        if (take(name)) value = nb::cast<value_t>(given_[name]);
    }
    template <typename enum_t>
    void operator()(const char *name, enum_t &value, enum_t (*named)(std::string_view)) {
        if (take(name)) value = named(nb::cast<std::string>(given_[name]));
    }
    template <typename enum_t>
    void operator()(const char *name, enum_t &value,
                    std::initializer_list<std::string_view> names) {
        if (take(name)) value = enumerator<enum_t>(nb::cast<std::string>(given_[name]), names);
    }
    bool has_read_all() const { return taken_ == given_.size(); }

private:
    bool take(const char *name) {
        const bool is_given = given_.contains(name);
        taken_ += size_t(is_given);
        return is_given;
    }

    const nb::dict &given_;
    size_t taken_ = 0;
};

attributes_t attributes_from(const nb::dict &given) {
    attributes_t a;
    attribute_reader_t read(given);
    read("algorithm", a.algorithm, algorithm_named);
    read("type", a.type, type_named);
    read("alpha", a.alpha);
    read("beta", a.beta);
    read("epsilon", a.epsilon);
    read("axis", a.axis);
    read("axes", a.axes);
    read("groups", a.groups);
    read("kernel", a.kernel);
    read("strides", a.strides);
    read("dilations", a.dilations);
    read("pads_begin", a.pads_begin);
    read("pads_end", a.pads_end);
    read("output_padding", a.output_padding);
    read("rounds_up", a.rounds_up);
    read("keeps_axes", a.keeps_axes);
    read("is_causal", a.is_causal);
    read("reduction", a.reduction, {"sum", "mean", "max", "min", "product", "norm_l1", "norm_l2"});
    read("fill", a.fill, {"constant", "reflect", "edge", "wrap"});
    read("coordinates", a.coordinates,
         {"half_pixel", "half_pixel_or_zero", "align_corners", "asymmetric"});
    read("rounding", a.rounding, {"half_down", "half_up", "down", "up"});
    impl::require(read.has_read_all(), "an unknown attribute is among ", nb::repr(given).c_str());
    return a;
}

// Valid while the array is.
buffer_t buffer_of(const array_t &array) {
    return {.data = const_cast<void *>(array.data()),
            .dims = {array.shape_ptr(), array.ndim()},
            .strides = {array.stride_ptr(), array.ndim()}};
}

std::vector<buffer_t> buffers_of(const std::vector<array_t> &arrays) {
    std::vector<buffer_t> buffers(arrays.size());
    std::transform(arrays.begin(), arrays.end(), buffers.begin(), buffer_of);
    return buffers;
}

// From the first element to the last. No array is empty.
std::span<const char> bytes_of(const array_t &array) {
    size_t elements = 1;
    for (size_t axis = 0; axis < array.ndim(); axis++)
        elements += (array.shape(axis) - 1) * size_t(array.stride(axis));
    return {static_cast<const char *>(array.data()), elements * array.itemsize()};
}

void run(const graph_t &graph, const std::vector<array_t> &inputs,
         const std::vector<array_t> &outputs, int threads, report_t *report) {
    const std::vector<buffer_t> from = buffers_of(inputs), to = buffers_of(outputs);
    const nb::gil_scoped_release unlocked;
    const call_t call = graph.prepare(from);
    for (size_t i = 0; i < to.size(); i++) {
        const std::span<const int64_t> dims = call.dims(i);
        impl::require(std::equal(dims.begin(), dims.end(), to[i].dims.begin(), to[i].dims.end()),
                      "kiln and PyTorch disagree on the sizes of output ", i);
    }
    call.run(from, to, {.count = threads}, report);
}

void bind_network(nb::module_ &module) {
    nb::class_<network_t>(module, "Network")
        .def(nb::init<>())
        .def("input", [](network_t &network,
                         std::string_view type) { return network.input(type_named(type)); })
        .def("borrow",
             [](network_t &network, std::string_view type, const array_t &values) {
                 return network.borrow(type_named(type), buffer_of(values));
             })
        .def("copy",
             [](network_t &network, std::string_view type, const array_t &values) {
                 return network.copy(type_named(type), buffer_of(values));
             })
        .def("integers", &network_t::integers)
        .def("add",
             [](network_t &network, std::string_view op, std::vector<value_t> operands,
                const nb::dict &attributes, std::string name) {
                 return network.add(op_named(op), std::move(operands), attributes_from(attributes),
                                    std::move(name));
             })
        .def("output", &network_t::output);
}

void bind_graph(nb::module_ &module) {
    nb::class_<options_t>(module, "Options")
        .def("__init__", [](options_t *self, const std::map<std::string, std::string> &given) {
            new (self) options_t(parse_options(given));
        });
    nb::class_<report_step_t>(module, "Step")
        .def_ro("what", &report_step_t::what)
        .def_ro("names", &report_step_t::names)
        .def_ro("implementation", &report_step_t::implementation)
        .def_ro("result", &report_step_t::result)
        .def_ro("milliseconds", &report_step_t::milliseconds);
    nb::class_<report_t>(module, "Report")
        .def(nb::init<>())
        .def_ro("steps", &report_t::steps)
        .def_ro("arena_bytes", &report_t::arena_bytes)
        .def_ro("plain_weights_bytes", &report_t::plain_weights_bytes)
        .def_ro("packed_weights_bytes", &report_t::packed_weights_bytes);
    nb::class_<graph_t>(module, "Graph")
        .def("__init__",
             [](graph_t *self, network_t &network, const options_t &options) {
                 const nb::gil_scoped_release unlocked;
                 new (self) graph_t(std::exchange(network, {}), options);
             })
        .def("run", run, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
    nb::class_<weights_sample_t>(module, "WeightsSample")
        .def("__init__",
             [](weights_sample_t *self, const std::vector<array_t> &weights) {
                 std::vector<std::span<const char>> bytes(weights.size());
                 std::transform(weights.begin(), weights.end(), bytes.begin(), bytes_of);
                 new (self) weights_sample_t(std::move(bytes));
             })
        .def("is_unchanged", &weights_sample_t::is_unchanged);
}

} // namespace
} // namespace kiln::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_native, module) {
    // PyTorch keeps compiled code, and so our objects, until the process ends.
    nanobind::set_leak_warnings(false);
    const nanobind::exception<kiln::error> error(module, "Error", PyExc_ValueError);
    kiln::python::bind_network(module);
    kiln::python::bind_graph(module);
}
