// Fills and reads memories through the public API.
#include "fixtures.hpp"

#include <random>

namespace kiln::test {
namespace {

desc row_major(const desc &like) { return {like.get_dims(), f32, memory::dims{}}; }

} // namespace

testing::AssertionResult refuses(status kind, const std::vector<std::string> &phrases,
                                 const std::function<void()> &call) {
    try {
        call();
    } catch (const error &refusal) {
        if (refusal.status != kind)
            return testing::AssertionFailure()
                   << "status " << int(refusal.status) << ": " << refusal.what();
        for (const std::string &phrase : phrases)
            if (std::strstr(refusal.what(), phrase.c_str()) == nullptr)
                return testing::AssertionFailure()
                       << "'" << phrase << "' is not in: " << refusal.what();
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "it was accepted";
}

memory holding(const desc &as, const std::vector<float> &values) {
    const memory plain(row_major(as), cpu);
    memory result(as, cpu);
    for (size_t i = 0, count = plain.get_desc().get_size() / 4; i < count; ++i)
        plain.map_data<float>()[i] = values[i % values.size()];
    reorder(plain, result).execute(on, plain, result);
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
    reorder(of, to).execute(on, of, to);
    return values;
}

std::vector<char> bytes_of(const memory &of) {
    return {of.map_data<char>(), of.map_data<char>() + of.get_desc().get_size()};
}

arguments arguments_for(const primitive_desc_base &pd) {
    arguments args{{KILN_ARG_SCRATCHPAD, memory(pd.scratchpad_desc(), cpu)}};
    for (const int id : {KILN_ARG_SRC, KILN_ARG_SRC_1, KILN_ARG_WEIGHTS, KILN_ARG_BIAS,
                         KILN_ARG_DST, KILN_ARG_MULTIPLE_SRC, KILN_ARG_MULTIPLE_SRC + 1,
                         KILN_ARG_DIFF_DST, KILN_ARG_DIFF_WEIGHTS, KILN_ARG_DIFF_BIAS}) {
        const desc wanted = pd.query_md(query::exec_arg_md, id);
        if (wanted.is_zero()) continue;
        const bool is_quantized = wanted.get_data_type() == s8 || wanted.get_data_type() == u8;
        args[id] = random_memory(wanted, is_quantized ? 127 : 1);
    }
    return args;
}

} // namespace kiln::test
