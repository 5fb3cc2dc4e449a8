// The caller's side of the epilogue: its conf from the attributes, its values from the arguments,
// and the staging of whatever it cannot address in place.
#pragma once

#include "common/attributes.hpp"
#include "common/scratchpad.hpp"
#include "common/view.hpp"
#include "cpu/x64/injectors/epilogue.hpp"

namespace kiln::impl::x64 {

// Channels are the epilogue's columns. A primitive whose columns are another axis permutes or
// merges the axes of these tensors, and of the post-ops' operands, first.
struct output_desc_t {
    const tensor_t &dst;
    int dst_argument;
    data_type_t sums;     // f32 or s32
    const tensor_t &bias; // may be absent
};

// Kernels write in place when dst is channels-last and each operand either has dst's strides or is
// the same for all rows of a box. Otherwise dst and those operands are staged, a box at a time.
class output_conf_t {
public:
    output_conf_t() = default;
    // Takes the post-ops, the scales of src, weights and dst, and dst's zero points. Any weights
    // mask but 0 means one scale a column. Bakes in no size, so that it is cheap to make.
    output_conf_t(cpu_isa isa, const output_desc_t &desc, const attributes_t &attributes);

    const epilogue_conf_t &epilogue() const;
    bool is_staged() const;
    // An operand that is read in place varies by image but not by pixel: a box holds one image.
    bool needs_box_per_image() const;
    // What one element of a box takes in staging buffers; 0 in place.
    dim_t staged_bytes() const;

    // Books the staging of boxes of up to `elements` elements.
    void book(scratchpad_t &scratchpad, int threads, dim_t elements);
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

        // Readies a box for the kernels, which must then write all of it. The row of pixel i of the
        // box, counted from its origin in its steps, has the offset Σ i[axis] * strides[axis] with
        // the strides returned. Columns are channels of the whole tensor. Boxes of the same extent
        // and step get the same strides.
        point_t open(const box_t &box);
        const epilogue_values_t &values() const;
        // Writes a staged box to dst. After the last channel it zeroes the padding of blocks.
        void close();
    };
};

} // namespace kiln::impl::x64
