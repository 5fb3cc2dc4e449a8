// Turns the programs of two schemes into vector code, one channel a lane.
#include "cpu/x64/weights/transforms.hpp"

#include <cmath>
#include <functional>

#include "cpu/x64/jit/vector_io.hpp"
#include "cpu/x64/weights/toom_cook.hpp"

namespace kiln::impl::x64::winograd {
namespace {

using enum detail::data_type;

class transform_generator_t : public jit_generator {
protected:
    // A register is free again when the last copy of its value is gone.
    using value_t = std::shared_ptr<const lease_t<Vmm>>;

    transform_generator_t(const char *name, cpu_isa isa, size_t argument_bytes, data_type_t lanes,
                          program_t first, program_t second)
        : jit_generator(name, isa, argument_bytes), lanes_(lanes), first_(std::move(first)),
          second_(std::move(second)),
          working_registers_(std::max(first_.most_values(), second_.most_values()) + 1) {}

    static programs_t programs_for(const scheme_t &scheme, data_type_t type) {
        return programs_of(scheme, is_integer(type) ? arithmetic_t::exact : arithmetic_t::rounded);
    }
    const program_t &first() const { return first_; }
    const program_t &second() const { return second_; }

    // Applies the first program to each line of a grid, and the second across the results. Calls
    // load(register, line, i) for the inputs, and store(register, output of first, of second).
    using access_t = std::function<void(const Vmm &, int, int)>;
    void transform(const access_t &load, const access_t &store) {
        const auto loaded = [&](int line, int i) {
            return fresh([&](const Vmm &to) { load(to, line, i); });
        };
        if (second_.is_copy())
            return run(
                first_, [&](int i) { return loaded(0, i); },
                [&](int j, const value_t &value) { store(*value, j, 0); });
        if (first_.is_copy())
            return run(
                second_, [&](int line) { return loaded(line, 0); },
                [&](int i, const value_t &value) { store(*value, 0, i); });

        const int width = int(first_.outputs.size());
        const RegExp spills = reserve_stack(second_.inputs * width * vector_bytes());
        const auto spill = [&](int place) { return ptr[spills + place * vector_bytes()]; };
        std::vector<value_t> held(size_t(second_.inputs) * width);
        for (int line = 0; line < second_.inputs; ++line)
            run(
                first_, [&](int i) { return loaded(line, i); },
                [&](int j, const value_t &value) {
                    const int place = line * width + j;
                    if (free_vectors() < working_registers_) return vmovaps(spill(place), *value);
                    held[place] = value;
                });
        for (int j = 0; j < width; ++j)
            run(
                second_,
                [&](int line) {
                    const int place = line * width + j;
                    if (held[place]) return std::move(held[place]);
                    return fresh([&](const Vmm &to) { vmovaps(to, spill(place)); });
                },
                [&](int i, const value_t &value) { store(*value, j, i); });
    }

    // Keeps the first few float factors in registers. Along two axes, the values between the
    // programs have more use for them.
    void load_factors() {
        const int most = std::min(free_vectors() - working_registers_,
                                  first_.is_copy() || second_.is_copy() ? INT32_MAX : 4);
        for (const program_t *program : {&first_, &second_})
            for (const program_t::step_t &step : program->steps) {
                const float size = std::abs(step.factor);
                if (lanes_ != f32 || size == 1 || factors_.contains(size) ||
                    std::ssize(factors_) >= most)
                    continue;
                vmovaps(factors_.emplace(size, lease_vector()).first->second, constant(size));
            }
    }

    Address words(int value) { return constant_bits(uint16_t(value) * 0x10001U); }

private:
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
    program_t first_, second_;
    int working_registers_; // that either program needs
    std::map<float, lease_t<Vmm>> factors_;
};

class forward_generator_t : public transform_generator_t {
public:
    using args_t = forward_args_t;

    explicit forward_generator_t(const forward_conf_t &conf)
        : transform_generator_t("winograd_forward", conf.isa, sizeof(args_t),
                                is_integer(conf.type) ? s16 : f32, program_of(conf, 1),
                                program_of(conf, 0)),
          type_(conf.type), zeros_(conf.zeros) {}

    void generate() {
        const auto offsets = lease_argument(offsetof(args_t, offsets));
        const auto stride = lease_argument(offsetof(args_t, position_bytes));
        load_factors();
        loop(argument(offsetof(args_t, tiles)), [&] {
            tile(offsets, stride);
            add(argument(offsetof(args_t, from)),
                lease_argument(offsetof(args_t, from_tile_bytes)));
            add(argument(offsetof(args_t, to)), lease_argument(offsetof(args_t, to_tile_bytes)));
        });
    }

private:
    static program_t program_of(const forward_conf_t &conf, int axis) {
        const programs_t programs = programs_for(conf.schemes[axis], conf.type);
        return conf.operand == operand_t::source ? programs.source : programs.weights;
    }

    void tile(const Reg64 &offsets, const Reg64 &stride) {
        const auto from = lease_argument(offsetof(args_t, from));
        const auto to = lease_argument(offsetof(args_t, to));
        const auto left = lease_argument(offsetof(args_t, vectors)), offset = lease_gpr();
        const program_t &width = first(), &height = second();
        loop(left, [&] {
            transform(
                [&](const Vmm &value, int row, int column) {
                    if (row + zeros_[0] >= height.inputs || column + zeros_[1] >= width.inputs)
                        return zero(value);
                    mov(offset, qword[offsets + 8 * (row * width.inputs + column)]);
                    load(value, from + offset);
                },
                [&](const Vmm &value, int j, int i) {
                    imul(offset, stride, j * int(height.outputs.size()) + i);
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
    std::array<int, 2> zeros_;
};

class inverse_generator_t : public transform_generator_t {
public:
    using args_t = inverse_args_t;

    explicit inverse_generator_t(const inverse_conf_t &conf)
        : transform_generator_t("winograd_inverse", conf.isa, sizeof(args_t), conf.sums,
                                programs_for(conf.schemes[0], conf.sums).output,
                                programs_for(conf.schemes[1], conf.sums).output),
          conf_(conf), height_(conf.schemes[0]), width_(conf.schemes[1]) {}

    void generate() {
        const auto sums = lease_argument(offsetof(args_t, sums));
        const auto start = lease_argument(offsetof(args_t, start));
        const auto to = lease_argument(offsetof(args_t, pixels));
        const auto tile = lease_argument(offsetof(args_t, tiles));
        const auto left = lease_argument(offsetof(args_t, tile_count)), bytes = lease_gpr();
        load_factors();
        loop(left, [&] {
            imul(bytes, qword[tile + offsetof(tile_t, width)], conf_.pixel_bytes);
            transform_tile(lease_copy(sums), lease_copy(start), lease_copy(to), bytes);
            imul(bytes, qword[tile + offsetof(tile_t, pixels)], conf_.pixel_bytes);
            add(to, bytes);
            imul(bytes, start_pixel_bytes_, height_.tile_outputs() * width_.tile_outputs());
            add(start, bytes);
            add(sums, argument(offsetof(args_t, sums_tile_bytes)));
            add(tile, argument(offsetof(args_t, tile_bytes)));
        });
    }

private:
    // Each row of outputs overwrites what the row before it has beyond the image.
    void transform_tile(const Reg64 &sums, const Reg64 &start, const Reg64 &to,
                        const Reg64 &row_bytes) {
        const auto offset = lease_gpr();
        repeat(conf_.vectors, [&] {
            transform(
                [&](const Vmm &value, int j, int i) {
                    vmovups(value, ptr[sums + (j * height_.positions() + i) * conf_.pixel_bytes]);
                },
                [&](const Vmm &value, int row, int column) {
                    if (conf_.sums == s32) {
                        remove_gain(value);
                        imul(offset, start_pixel_bytes_, row * width_.tile_outputs() + column);
                        vpaddd(value, value, ptr[start + offset]);
                    }
                    if (row == 0) return vmovups(ptr[to + column * conf_.pixel_bytes], value);
                    imul(offset, row_bytes, row);
                    vmovups(ptr[to + offset + column * conf_.pixel_bytes], value);
                });
            for (const Reg64 *pointer : {&sums, &start, &to}) add(*pointer, vector_bytes());
        });
    }

    // The gain's odd part has an inverse modulo 2³². Its even part costs the top bits of the sum.
    void remove_gain(const Vmm &value) {
        const auto gain = uint32_t(height_.gain() * width_.gain());
        const uint32_t odd = gain >> std::countr_zero(gain);
        uint32_t inverse = odd;
        while (inverse * odd != 1) inverse *= 2 - inverse * odd;
        if (odd != 1) vpmulld(value, value, constant_bits(inverse));
        if (gain != 1) vpsrad(value, value, uint8_t(std::countr_zero(gain)));
    }

    inverse_conf_t conf_;
    scheme_t height_, width_;
    Address start_pixel_bytes_ = argument(offsetof(args_t, start_pixel_bytes));
};

} // namespace

kernel_t<forward_args_t> fetch_forward(const forward_conf_t &conf) {
    return fetch_kernel<forward_generator_t>(conf);
}

kernel_t<inverse_args_t> fetch_inverse(const inverse_conf_t &conf) {
    return fetch_kernel<inverse_generator_t>(conf);
}

} // namespace kiln::impl::x64::winograd
