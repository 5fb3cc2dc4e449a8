// Each term comes from a register if it is uniform, and from its own tile otherwise.
#include "cpu/x64/reorder/tile_kernel.hpp"

#include "cpu/x64/copy/copy_generator.hpp"

namespace kiln::impl::x64 {
namespace {

class tile_generator_t : public jit_generator {
public:
    using args_t = tile_args_t;

    explicit tile_generator_t(const tile_conf_t &conf)
        : jit_generator("reorder_tile", conf.isa, sizeof(args_t)), conf_(conf) {}

    void generate() {
        broadcast_values();
        for (int i = 0; i < tile_inputs; ++i) inputs_.push_back(lease_argument(input_offset(i)));
        const auto left = lease_argument(offsetof(args_t, count));
        loop_while(
            condition_t::greater_equal, [&] { cmp(left, vector_lanes()); },
            [&] {
                convert({});
                advance();
                sub(left, vector_lanes());
            });
        test(left, left);
        when(condition_t::greater, [&] { convert(lanes_t(*this, left)); });
    }

private:
    static size_t input_offset(int i) {
        return offsetof(args_t, inputs) + i * sizeof(tile_input_t);
    }
    bool has_input(int i) const { return conf_.inputs[i] != data_type_t::undef; }

    void broadcast_values() {
        const auto uniform = lease_argument(offsetof(args_t, uniform));
        for (int term = 0; term < term_count; ++term)
            vbroadcastss(uniform_(term, 0), dword[uniform + term * sizeof(float)]);
        vbroadcastss(sum_scale_, dword[argument_address(offsetof(args_t, sum_scale))]);
        vbroadcastss(sum_zero_point_, dword[argument_address(offsetof(args_t, sum_zero_point))]);
    }

    void convert(const lanes_t &lanes) {
        const auto v = lease_vector();
        load_floats(*this, v, inputs_[source_input], conf_.inputs[source_input], lanes);
        for (int term = 0; term < term_count; ++term) {
            if (has_term(conf_.uniform_terms, term)) apply_term(*this, v, term, uniform_(term, 0));
            if (has_input(term)) apply_input(v, term, lanes);
        }
        store_floats(*this, output_, v, conf_.output, lanes);
    }

    void apply_input(const Vmm &v, int term, const lanes_t &lanes) {
        const auto operand = lease_vector();
        load_floats(*this, operand, inputs_[term], conf_.inputs[term], lanes);
        if (term == dst_scale) {
            const auto one = lease_vector();
            vmovaps(one, constant(1.F));
            vdivps(operand, one, operand);
        }
        if (term == sum) {
            vsubps(operand, operand, sum_zero_point_);
            // As in every sum post-op, only an integer destination rounds the product.
            if (!is_integer(conf_.output)) return vfmadd231ps(v, operand, sum_scale_);
            vmulps(operand, operand, sum_scale_);
        }
        apply_term(*this, v, term, operand);
    }

    void advance() {
        for (int i = 0; i < tile_inputs; ++i)
            if (has_input(i))
                add(inputs_[i], argument(input_offset(i) + offsetof(tile_input_t, step)));
        add(output_, vector_lanes() * size_of(conf_.output));
    }

    const tile_conf_t conf_;
    const register_tile_t uniform_ = lease_tile(term_count, 1);
    const lease_t<Vmm> sum_scale_ = lease_vector(), sum_zero_point_ = lease_vector();
    const lease_t<Reg64> output_ = lease_argument(offsetof(args_t, output));
    std::vector<lease_t<Reg64>> inputs_;
};

} // namespace

kernel_t<tile_args_t> fetch_tile_kernel(const tile_conf_t &conf) {
    return fetch_kernel<tile_generator_t>(conf);
}

} // namespace kiln::impl::x64
