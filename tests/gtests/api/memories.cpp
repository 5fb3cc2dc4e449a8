// Moves values in and out of any layout with a reorder on the calling thread.
#include "memories.hpp"

#include <random>

namespace kiln::test {
namespace {

desc row_major(const desc &like) { return {like.get_dims(), f32, memory::dims{}}; }

} // namespace

memory holding(const desc &as, const std::vector<float> &values) {
    const memory plain(row_major(as), cpu);
    memory result(as, cpu);
    for (size_t i = 0, count = plain.get_desc().get_size() / 4; i < count; ++i)
        plain.map_data<float>()[i] = values[i % values.size()];
    reorder(plain, result).execute(alone, plain, result);
    return result;
}

memory random_memory(const desc &as, float scale) {
    static std::minstd_rand generator(1);
    std::vector<float> values(row_major(as).get_size() / 4);
    for (float &value : values) value = std::uniform_real_distribution(-scale, scale)(generator);
    return holding(as, values);
}

std::vector<float> values_of(const memory &of) {
    const desc plain = row_major(of.get_desc());
    std::vector<float> values(plain.get_size() / 4);
    const memory to(plain, cpu, values.data());
    reorder(of, to).execute(alone, of, to);
    return values;
}

std::vector<char> bytes_of(const memory &of) {
    return {of.map_data<char>(), of.map_data<char>() + of.get_desc().get_size()};
}

std::vector<int> tensor_ids(const primitive_desc_base &pd) {
    std::vector<int> ids{KILN_ARG_SRC,      KILN_ARG_SRC_1,        KILN_ARG_WEIGHTS,
                         KILN_ARG_BIAS,     KILN_ARG_DST,          KILN_ARG_MEAN,
                         KILN_ARG_VARIANCE, KILN_ARG_MULTIPLE_SRC, KILN_ARG_MULTIPLE_SRC + 1,
                         KILN_ARG_DIFF_SRC, KILN_ARG_DIFF_DST,     KILN_ARG_DIFF_WEIGHTS,
                         KILN_ARG_DIFF_BIAS};
    ids.insert(ids.end(), {KILN_ARG_QUERIES, KILN_ARG_KEYS, KILN_ARG_VALUES, KILN_ARG_MASK});
    for (const int operand : {KILN_ARG_WEIGHTS, KILN_ARG_BIAS})
        ids.push_back(KILN_ARG_ATTR_POST_OP_DW | operand);
    for (int i = pd.get_primitive_attr().get_post_ops().len() - 1; i >= 0; --i)
        for (const int operand : {KILN_ARG_SRC_1, KILN_ARG_WEIGHTS})
            ids.push_back(KILN_ARG_ATTR_MULTIPLE_POST_OP(i) | operand);
    std::erase_if(ids, [&](int id) { return pd.query_md(query::exec_arg_md, id).is_zero(); });
    return ids;
}

int output_id(const primitive_desc_base &pd) {
    if (pd.get_prop_kind() == prop_kind::backward_data) return KILN_ARG_DIFF_SRC;
    return pd.get_prop_kind() == prop_kind::backward_weights ? KILN_ARG_DIFF_WEIGHTS : KILN_ARG_DST;
}

arguments arguments_for(const primitive_desc_base &pd) {
    arguments args{{KILN_ARG_SCRATCHPAD, memory(pd.scratchpad_desc(), cpu)},
                   {KILN_ARG_ATTR_ZERO_POINTS | KILN_ARG_SRC, holding({{1}, s32, tag::a}, {3})}};
    for (const int id : tensor_ids(pd)) {
        const desc wanted = pd.query_md(query::exec_arg_md, id);
        const bool is_quantized = wanted.get_data_type() == s8 || wanted.get_data_type() == u8;
        args[id] = random_memory(wanted, is_quantized ? 127 : 1);
    }
    return args;
}

} // namespace kiln::test
