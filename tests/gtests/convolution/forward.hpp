// A two-dimensional convolution that runs on row-major floats, and a fixture for each ISA.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <optional>
#include <random>
#include <vector>

#include <kiln/kiln.hpp>

#include "cpu/x64/machine/machine.hpp"
#include "cpu/x64/machine/tuning.hpp"
#include "isa_test.hpp"

namespace kiln::test {

using values_t = std::vector<float>;
using enum detail::data_type;

struct forward_t {
    memory::dim mb = 1, groups = 1, ic = 1, oc = 1; // channels of one group
    memory::dim size = 1, kernel = 1, stride = 1, padding = 0;
    memory::data_type src = f32, weights = f32, dst = f32;
    algorithm alg = algorithm::convolution_direct;
    int threads = 2;
    bool has_zero_point = false;
    algorithms choice = algorithms::undef;
    fpmath_mode fpmath = fpmath_mode::strict;

    std::optional<memory::desc> packed{}; // the weights' layout, in place of `any`
    bool runs_jobs_in_turn = false; // on a pool of `threads` made-up workers, and not on OpenMP
    mutable int most_jobs = 0;      // that such a pool was given
    memory::dim dilation = 1;       // the distance between taps
    bool is_line = false;           // the height has one pixel and one tap
    float most_growth = INFINITY;

    bool is_transposed() const {
        return alg == algorithm::deconvolution_direct || alg == algorithm::deconvolution_winograd;
    }
    memory::dim out_size() const;
    // The pixels, or taps, of a plane with this side.
    memory::dim area(memory::dim side) const { return is_line ? side : side * side; }
    memory::dim src_count() const { return mb * groups * ic * area(size); }
    memory::dim weights_count() const { return groups * oc * ic * area(kernel); }

    primitive_desc describe() const;
    memory pack(const values_t &values) const;
    // The scratchpad and the destination start as NaN.
    values_t run(const values_t &input, const memory &filters, int32_t zero_point = 0) const;
    values_t naive(const values_t &input, const values_t &values, int32_t zero_point = 0) const;
};

std::ostream &operator<<(std::ostream &out, const forward_t &layer);

// While it lives, descriptors are planned for a CPU of this family. The family must outlive the
// process's plans, which know it by its address.
class made_up_machine_t {
public:
    explicit made_up_machine_t(const impl::x64::tuning_t &family, memory::dim l2_kib = 1024) {
        const memory::dim l1_kib = l2_kib > 1024 ? 48 : 32;
        impl::x64::pretend_machine(
            {{cpu_isa::isa_default, l1_kib << 10, l2_kib << 10, 1, &family}});
    }
    ~made_up_machine_t() { impl::x64::pretend_machine({}); }
};

class convolution : public isa_test_t {
protected:
    // Whether each vector product of these operands traps, so that only small layers are quick.
    static bool traps(memory::data_type type);
    values_t draw(memory::dim count, float low, float high);

    std::mt19937 random{1};
};

} // namespace kiln::test
