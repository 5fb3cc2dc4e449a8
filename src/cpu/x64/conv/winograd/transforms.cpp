// Turns the programs of two schemes into vector code, one channel a lane.
#include "cpu/x64/conv/winograd/transforms.hpp"

#include <cmath>
#include <functional>

namespace kiln::impl::x64::winograd {
namespace {

using enum detail::data_type;

class transform_generator_t : public jit_generator {
protected:
    // A register is free again when the last copy of its value is gone.
    using value_t = std::shared_ptr<const lease_t<Vmm>>;

    transform_generator_t(const char *name, cpu_isa isa, size_t argument_bytes, data_type_t lanes)
        : jit_generator(name, isa, argument_bytes), lanes_(lanes) {}

    // Applies `first` to each line of a grid, and `second` across the results. Calls
    // load(register, line, i) for the inputs, and store(register, output of first, of second).
    using access_t = std::function<void(const Vmm &, int, int)>;
    void transform(const program_t &first, const program_t &second, const access_t &load,
                   const access_t &store) {
        const int width = int(first.outputs.size());
        const RegExp spills = reserve_stack(second.inputs * width * vector_bytes());
        const auto spill = [&](int place) { return ptr[spills + place * vector_bytes()]; };
        std::vector<value_t> held(size_t(second.inputs) * width);
        for (int line = 0; line < second.inputs; ++line)
            run(
                first, [&](int i) { return fresh([&](const Vmm &to) { load(to, line, i); }); },
                [&](int j, const value_t &value) {
                    const int place = line * width + j;
                    if (free_vectors() < working_registers) return vmovaps(spill(place), *value);
                    held[place] = value;
                });
        for (int j = 0; j < width; ++j)
            run(
                second,
                [&](int line) {
                    const int place = line * width + j;
                    if (held[place]) return std::move(held[place]);
                    return fresh([&](const Vmm &to) { vmovaps(to, spill(place)); });
                },
                [&](int i, const value_t &value) { store(*value, j, i); });
    }

    // Keeps the first few float factors in registers, until the result is dropped.
    using factors_t = std::map<float, lease_t<Vmm>>;
    void load_factors(const program_t &first, const program_t &second) {
        for (const program_t *program : {&first, &second})
            for (const program_t::step_t &step : program->steps) {
                const float size = std::abs(step.factor);
                if (lanes_ != f32 || size == 1 || factors_.contains(size) || factors_.size() == 4)
                    continue;
                vmovaps(factors_.emplace(size, lease_vector()).first->second, constant(size));
            }
    }
    void drop_factors() { factors_.clear(); }

    Address words(int value) { return constant_bits(uint16_t(value) * 0x10001U); }

private:
    static constexpr int working_registers = 9;

    template <typename fill_t>
    value_t fresh(const fill_t &fill) {
        value_t value = std::make_shared<lease_t<Vmm>>(lease_vector());
        fill(*value);
        return value;
    }

    // Inputs are fetched when first needed, and outputs delivered as soon as they exist.
    void run(const program_t &program, const std::function<value_t(int)> &fetch,
             const std::function<void(int, const value_t &)> &deliver) {
        std::vector<value_t> values(program.inputs + program.steps.size());
        std::vector<int> uses(values.size());
        for (const program_t::step_t &step : program.steps)
            for (const int id : {step.x, step.y})
                if (id != program_t::none) ++uses[id];
        for (const int id : program.outputs) ++uses[id];

        const auto take = [&](int id) -> value_t {
            if (id == program_t::none) return nullptr;
            if (!values[id]) values[id] = fetch(id);
            return --uses[id] == 0 ? std::move(values[id]) : values[id];
        };
        const auto deliver_all = [&](int id) {
            for (size_t i = 0; i < program.outputs.size(); ++i)
                if (program.outputs[i] == id) deliver(int(i), take(id));
        };
        int id = program.inputs;
        for (const program_t::step_t &step : program.steps) {
            const value_t x = take(step.x), y = take(step.y);
            values[id] = lanes_ == f32 ? add_floats(x, step.factor, y)
                                       : add_integers(x, int(step.factor), y);
            deliver_all(id++);
        }
        for (int input = 0; input < program.inputs; ++input) deliver_all(input);
    }

    // A register for a result: that of an operand which nothing else needs, if there is one.
    value_t reuse(const value_t &x, const value_t &y = nullptr) {
        if (x.use_count() == 1) return x;
        return y.use_count() == 1 ? y : fresh([](const Vmm &) {});
    }

    value_t add_floats(const value_t &x, float factor, const value_t &y) {
        value_t to = reuse(x, y);
        if (x && std::abs(factor) == 1) {
            factor > 0 ? vaddps(*to, *x, *y) : vsubps(*to, *x, *y);
            return to;
        }
        const auto multiply_add = [&](const Operand &by) {
            if (!x) return vmulps(*to, *y, by);
            if (to == y) return factor > 0 ? vfmadd132ps(*to, *x, by) : vfnmadd132ps(*to, *x, by);
            if (to != x) vmovaps(*to, *x);
            factor > 0 ? vfmadd231ps(*to, *y, by) : vfnmadd231ps(*to, *y, by);
        };
        const float by = x ? std::abs(factor) : factor;
        factors_.contains(by) ? multiply_add(factors_.at(by)) : multiply_add(constant(by));
        return to;
    }

    // Sums of 32 bits are only ever multiplied by powers of two.
    value_t add_integers(const value_t &x, int factor, const value_t &y) {
        const int by = x ? std::abs(factor) : factor;
        if (by != 1) {
            value_t product = reuse(y);
            if (lanes_ == s16) vpmullw(*product, *y, words(by));
            if (lanes_ == s32) vpslld(*product, *y, uint8_t(std::countr_zero(unsigned(by))));
            return x ? add_integers(x, factor / by, product) : product;
        }
        value_t to = reuse(x, y);
        if (lanes_ == s16) factor > 0 ? vpaddw(*to, *x, *y) : vpsubw(*to, *x, *y);
        if (lanes_ == s32) factor > 0 ? vpaddd(*to, *x, *y) : vpsubd(*to, *x, *y);
        return to;
    }

    data_type_t lanes_;
    factors_t factors_;
};

class forward_generator_t : public transform_generator_t {
public:
    using args_t = forward_args_t;

    explicit forward_generator_t(const forward_conf_t &conf)
        : transform_generator_t("winograd_forward", conf.isa, sizeof(args_t),
                                is_integer(conf.type) ? s16 : f32),
          type_(conf.type), height_(program_of(conf, 0)), width_(program_of(conf, 1)) {}

    void generate() {
        const auto offsets = lease_argument(offsetof(args_t, offsets));
        const auto stride = lease_argument(offsetof(args_t, position_bytes));
        load_factors(width_, height_);
        loop(argument(offsetof(args_t, tiles)), [&] {
            tile(offsets, stride);
            add(argument(offsetof(args_t, from)),
                lease_argument(offsetof(args_t, from_tile_bytes)));
            add(argument(offsetof(args_t, to)), lease_argument(offsetof(args_t, to_tile_bytes)));
        });
    }

private:
    static const program_t &program_of(const forward_conf_t &conf, int axis) {
        const scheme_t &scheme = scheme_of(conf.schemes[axis]);
        return conf.operand == operand_t::source ? scheme.source : scheme.weights;
    }

    void tile(const Reg64 &offsets, const Reg64 &stride) {
        const auto from = lease_argument(offsetof(args_t, from));
        const auto to = lease_argument(offsetof(args_t, to));
        const auto left = lease_argument(offsetof(args_t, vectors)), offset = lease_gpr();
        loop(left, [&] {
            transform(
                width_, height_,
                [&](const Vmm &value, int row, int column) {
                    mov(offset, qword[offsets + 8 * (row * width_.inputs + column)]);
                    load(value, from + offset);
                },
                [&](const Vmm &value, int j, int i) {
                    imul(offset, stride, j * int(height_.outputs.size()) + i);
                    vmovups(ptr[to + offset], value);
                    // The positions are more streams than the hardware follows.
                    prefetcht0(ptr[to + offset + 64]);
                });
            add(from, vector_bytes() / (is_integer(type_) ? 2 : 4) * size_of(type_));
            add(to, vector_bytes());
        });
    }

    void load(const Vmm &to, const RegExp &from) {
        if (type_ == s16) return vmovups(to, ptr[from]);
        if (type_ == s8) return vpmovsxbw(to, ptr[from]);
        if (type_ != u8) return load_floats(*this, to, from, type_);
        vpmovzxbw(to, ptr[from]);
        vpsubw(to, to, words(128));
    }

    data_type_t type_;
    const program_t &height_, &width_;
};

class inverse_generator_t : public transform_generator_t {
public:
    using args_t = inverse_args_t;

    explicit inverse_generator_t(const inverse_conf_t &conf)
        : transform_generator_t("winograd_inverse", conf.isa, sizeof(args_t), conf.epilogue.sums),
          conf_(conf), height_(scheme_of(conf.schemes[0])), width_(scheme_of(conf.schemes[1])),
          vectors_(vectors_for(conf.columns)) {}

    void generate() {
        const int whole_tile = height_.outputs() * width_.outputs();
        loop(argument(offsetof(args_t, tile_count)), [&] {
            transform_tile();
            if (is_exact()) {
                cmp(tiles_, 0);
                when(
                    condition_t::equal,
                    [&] {
                        add(argument(offsetof(args_t, pixels)), whole_tile * conf_.pixel_bytes);
                    },
                    [&] { finish_tile(); });
                const auto bytes = lease_gpr();
                imul(bytes, argument(offsetof(args_t, start_pixel_bytes)), whole_tile);
                add(argument(offsetof(args_t, start)), bytes);
            } else {
                finish_tile();
            }
            add(argument(offsetof(args_t, sums)),
                lease_argument(offsetof(args_t, sums_tile_bytes)));
        });
    }

private:
    bool is_exact() const { return conf_.epilogue.sums == s32; }

    // Each row of outputs overwrites what the row before it has beyond the image.
    void transform_tile() {
        const auto sums = lease_argument(offsetof(args_t, sums));
        const auto start = lease_argument(offsetof(args_t, start));
        const auto to = lease_argument(offsetof(args_t, pixels));
        const auto row_bytes = lease_gpr(), offset = lease_gpr();
        mov(row_bytes, width_.outputs() * conf_.pixel_bytes);
        mov(offset, tiles_);
        test(offset, offset);
        when(condition_t::not_equal,
             [&] { imul(row_bytes, qword[offset + offsetof(tile_t, width)], conf_.pixel_bytes); });
        load_factors(height_.output, width_.output);
        repeat(vectors_, [&] {
            transform(
                height_.output, width_.output,
                [&](const Vmm &value, int j, int i) {
                    vmovups(value, ptr[sums + (j * height_.positions() + i) * conf_.pixel_bytes]);
                },
                [&](const Vmm &value, int row, int column) {
                    if (is_exact()) {
                        remove_gain(value);
                        imul(offset, argument(offsetof(args_t, start_pixel_bytes)),
                             row * width_.outputs() + column);
                        vpaddd(value, value, ptr[start + offset]);
                    }
                    imul(offset, row_bytes, row);
                    vmovups(ptr[to + offset + column * conf_.pixel_bytes], value);
                });
            for (const Reg64 *pointer : {&sums, &start, &to}) add(*pointer, vector_bytes());
        });
        drop_factors();
    }

    void finish_tile() {
        const lanes_t last_lanes = last_lanes_of(*this, conf_.columns);
        const auto pixels = lease_argument(offsetof(args_t, pixels));
        const auto offsets = lease_argument(offsetof(args_t, offsets));
        const auto count = lease_argument(offsetof(args_t, tiles));
        mov(count, qword[count + offsetof(tile_t, pixels)]);
        emit_epilogue(*this, conf_.epilogue, pixels, conf_.pixel_bytes, count, vectors_,
                      {argument(offsetof(args_t, values)), offsets, sizeof(dim_t),
                       argument(offsetof(args_t, column)), last_lanes});
        lea(offsets, ptr[offsets + count * sizeof(dim_t)]);
        mov(argument(offsetof(args_t, offsets)), offsets);
        add(tiles_, sizeof(tile_t));
    }

    // The gain's odd part has an inverse modulo 2³². Its even part costs the top bits of the sum.
    void remove_gain(const Vmm &value) {
        const auto gain = uint32_t(height_.gain * width_.gain);
        const uint32_t odd = gain >> std::countr_zero(gain);
        uint32_t inverse = odd;
        while (inverse * odd != 1) inverse *= 2 - inverse * odd;
        if (odd != 1) vpmulld(value, value, constant_bits(inverse));
        if (gain != 1) vpsrad(value, value, uint8_t(std::countr_zero(gain)));
    }

    inverse_conf_t conf_;
    const scheme_t &height_, &width_;
    int vectors_;
    Address tiles_ = argument(offsetof(args_t, tiles));
};

} // namespace

kernel_t<forward_args_t> fetch_forward(const forward_conf_t &conf) {
    return fetch_kernel<forward_generator_t>(conf);
}

kernel_t<inverse_args_t> fetch_inverse(const inverse_conf_t &conf) {
    return fetch_kernel<inverse_generator_t>(conf);
}

} // namespace kiln::impl::x64::winograd
