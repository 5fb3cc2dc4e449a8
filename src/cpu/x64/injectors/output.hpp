// The caller's side of the epilogue: its conf from the attributes, its values from the arguments,
// and the staging of whatever it cannot address in place.
#pragma once

#include "common/problem/attributes.hpp"
#include "common/runtime/scratchpad.hpp"
#include "common/tensor/view.hpp"
#include "cpu/x64/copy/box_copier.hpp"
#include "cpu/x64/injectors/links.hpp"

namespace kiln::impl::x64 {

// What the boxes of a primitive's kernels may span.
enum class box_shape_t {
    any,
    matrix,   // width and channels only; the kernels give the epilogue their row
    matrices, // any axes; the kernels give the epilogue their row along the width
};

// Kernels write in place when dst is channels-last and each operand either has dst's strides or is
// the same for all rows of a box. Otherwise dst and those operands are staged, a box at a time.
class output_conf_t {
public:
    output_conf_t() = default;
    // Bakes in no size, so that it is cheap to make.
    output_conf_t(cpu_isa isa, const output_desc_t &desc, std::span<const link_t> links,
                  box_shape_t shape = box_shape_t::any);
    output_conf_t(cpu_isa isa, const output_desc_t &desc, const attributes_t &attributes)
        : output_conf_t(isa, desc, links_of(desc, attributes)) {}

    const epilogue_conf_t &epilogue() const { return epilogue_; }
    bool is_staged() const { return is_staged_; }
    // An operand that is read in place varies by image but not by pixel: a box holds one image.
    bool needs_box_per_image() const;
    // What one element of a box takes in staging buffers; 0 in place.
    dim_t staged_bytes() const;

    // Books the staging of boxes of up to `elements` elements.
    void book(scratchpad_t &scratchpad, int threads, dim_t elements);

private:
    friend class output_t;

    // A tensor that the epilogue reads or writes.
    struct binding_t {
        int argument = 0;
        view_t view;
        spread_t spread = spread_t::by_element;
        int step = 0;
        const char *step_values_t::*pointer = &step_values_t::operand;
        scratch_t<char> staging = {};
    };

    void append(const link_t &link);
    operand_conf_t bind(const bound_tensor_t &operand, const char *step_values_t::*pointer);
    void simplify();

    cpu_isa isa_ = cpu_isa::isa_default;
    box_shape_t shape_ = box_shape_t::any;
    epilogue_conf_t epilogue_;
    std::vector<factor_t> factors_; // one a step
    binding_t dst_;
    std::vector<binding_t> operands_;
    dim_t channels_ = 0, padded_channels_ = 0;
    bool is_staged_ = false, reads_dst_ = false;
};

// Holds the copy kernels. It is made with the primitive.
class output_t {
public:
    explicit output_t(const output_conf_t &conf);

    // One thread's use of it in one execution. Where nothing is staged, all of this is a few
    // nanoseconds of work.
    class writer_t {
    public:
        writer_t(const output_t &output, const execution_t &execution, int thread);

        // From now on the tensor of this argument begins at `data`.
        void move(int argument, char *data);

        // Readies a box for the kernels, which must then write all of it. The row of pixel i of the
        // box, counted from its origin in its steps, has the offset Σ i[axis] * strides[axis] with
        // the strides returned. Columns are channels of the whole tensor. Boxes of the same extent
        // and step get the same strides.
        point_t open(const box_t &box);
        const epilogue_values_t &values() const { return values_; }
        // Writes a staged box to dst. After the last channel it zeroes the padding of blocks.
        void close() {
            if (output_.conf_.is_staged_) write_back();
        }

    private:
        char *staging_of(const output_conf_t::binding_t &binding) const;
        void point_at(const output_conf_t::binding_t &binding, const char *data);
        point_t open_staged();
        void write_back();

        const output_t &output_;
        const execution_t &execution_;
        int thread_;
        char *dst_;
        std::array<const char *, 2 * max_steps> operands_;
        box_t box_;
        epilogue_values_t values_;
    };

private:
    output_conf_t conf_;
    box_copier_t dst_reader_, dst_writer_, padding_writer_;
    std::vector<box_copier_t> operand_readers_;
};

} // namespace kiln::impl::x64
