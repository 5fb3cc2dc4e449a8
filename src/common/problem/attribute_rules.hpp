// Which scales, zero points and post-ops a primitive takes, and the check against that.
#pragma once

#include "common/problem/attributes.hpp"

namespace kiln::impl {

struct mask_rule_t {
    int of;
    std::vector<int> masks; // empty: any axes of dst
};

struct attribute_rules_t {
    std::vector<mask_rule_t> scales{}, zero_points{};
    std::vector<post_op_t::kind_t> post_ops{};
    bool takes_padding_mode = false;
};

std::vector<post_op_t::kind_t> all_post_ops();
std::vector<post_op_t::kind_t> post_ops_without_sum();

// The rules of convolution and matrix products. The masks are those that vary along channels.
attribute_rules_t product_rules(data_type_t src, data_type_t dst, int channel_mask,
                                const std::vector<int> &weights_masks);

// Also gives the operands of post-ops their sizes and layouts. `dst` is what the primitive writes.
void check_attributes(attributes_t &attributes, const attribute_rules_t &rules,
                      const tensor_t &dst);

} // namespace kiln::impl
