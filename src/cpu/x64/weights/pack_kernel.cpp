// A column's v weights are put together in one lane by shifts.
#include "cpu/x64/weights/pack_kernel.hpp"

#include <optional>

#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64 {
namespace {

using enum detail::data_type;

class pack_generator_t : public jit_generator {
public:
    using args_t = pack_args_t;

    pack_generator_t(const char *name, const pack_conf_t &conf)
        : jit_generator(name, conf.isa, sizeof(args_t)), conf_(conf),
          vectors_(vectors_for(conf.n_block)), last_lanes_(last_lanes_of(*this, conf.n_block)) {}

protected:
    const lanes_t &lanes(int vector) const { return vector + 1 < vectors_ ? all_ : last_lanes_; }

    void load(const Vmm &to, int vector, data_type_t type) {
        load_integers(*this, to, rows_ + vector * vector_lanes() * size_of(type), type,
                      lanes(vector));
    }

    const pack_conf_t conf_;
    const int vectors_;
    const lanes_t all_, last_lanes_;
    const lease_t<Reg64> rows_ = lease_argument(offsetof(args_t, rows));
    const lease_t<Reg64> row_bytes_ = lease_argument(offsetof(args_t, row_bytes));
    const lease_t<Reg64> count_ = lease_argument(offsetof(args_t, count));
    const lease_t<Reg64> to_ = lease_argument(offsetof(args_t, to));
};

class step_generator_t : public pack_generator_t {
public:
    explicit step_generator_t(const pack_conf_t &conf) : pack_generator_t("pack_steps", conf) {}

    void generate() {
        const int bytes = conf_.v * size_of(conf_.element);
        const data_type_t bits = bytes == 4 ? s32 : bytes == 2 ? bf16 : u8;
        const auto columns = lease_tile(vectors_, 1);
        loop(count_, [&] {
            for (int row = 0; row < conf_.v; ++row) {
                for (int i = 0; i < vectors_; ++i) insert(columns(i, 0), i, row);
                add(rows_, row_bytes_);
            }
            for (int i = 0; i < vectors_; ++i)
                store_integers(*this, to_ + i * vector_lanes() * bytes, columns(i, 0), bits,
                               lanes(i));
            add(to_, conf_.n_block * bytes);
        });
    }

private:
    void insert(const Vmm &columns, int vector, int row) {
        const auto spare = lease_vector();
        const Vmm &v = row == 0 ? columns : spare;
        const bool widens = conf_.type != conf_.element;
        load(v, vector, conf_.type == s8 && !widens ? u8 : conf_.type);
        if (widens && row == 0) vandps(v, v, constant_bits(0xffff));
        if (row == 0) return;
        vpslld(v, v, row * 8 * size_of(conf_.element));
        vorps(columns, columns, v);
    }
};

class sum_generator_t : public pack_generator_t {
public:
    explicit sum_generator_t(const pack_conf_t &conf) : pack_generator_t("pack_sums", conf) {}

    void generate() {
        const auto sums = lease_tile(vectors_, 1);
        const auto v = lease_vector();
        std::optional<lease_t<Vmm>> ones;
        if (size_of(conf_.type) == 4)
            vmovaps(ones.emplace(lease_vector()), constant_bits(0x01010101));
        for (int i = 0; i < vectors_; ++i)
            load_integers(*this, sums(i, 0), to_ + i * vector_bytes(), s32, lanes(i));
        loop(count_, [&] {
            for (int i = 0; i < vectors_; ++i) {
                load(v, i, conf_.type);
                if (ones) {
                    vpmaddubsw(v, *ones, v);
                    vpmaddwd(v, v, constant_bits(0x10001));
                }
                vpaddd(sums(i, 0), sums(i, 0), v);
            }
            add(rows_, row_bytes_);
        });
        for (int i = 0; i < vectors_; ++i)
            store_integers(*this, to_ + i * vector_bytes(), sums(i, 0), s32, lanes(i));
    }
};

} // namespace

pack_kernel_t fetch_step_kernel(const pack_conf_t &conf) {
    return fetch_kernel<step_generator_t>(conf);
}

pack_kernel_t fetch_sum_kernel(const pack_conf_t &conf) {
    return fetch_kernel<sum_generator_t>(conf);
}

} // namespace kiln::impl::x64
