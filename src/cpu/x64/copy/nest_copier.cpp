// The choice of kernel for a nest, and the loops that remain around it.
#include "cpu/x64/copy/nest_copier.hpp"

namespace kiln::impl::x64 {
namespace {

// Loops by rising destination stride, with neighbours merged where both sides run on.
class ordered_loops_t {
public:
    explicit ordered_loops_t(const copy_nest_t &nest) {
        for (int i = 0; i < nest.depth; ++i) {
            int place = i;
            for (; place > 0 && loops_[place - 1].to > nest.loops[i].to; --place)
                loops_[place] = loops_[place - 1];
            loops_[place] = nest.loops[i];
        }
        for (int i = 0; i < nest.depth; ++i) {
            if (end_ > 0 && continues(loops_[end_ - 1], loops_[i]))
                loops_[end_ - 1].extent *= loops_[i].extent;
            else
                loops_[end_++] = loops_[i];
        }
    }

    std::span<const copy_loop_t> rest() const { return {&loops_[begin_], size_t(end_ - begin_)}; }

    // Removes the innermost loop. Beyond the last there are loops of one pass.
    copy_loop_t take() { return begin_ < end_ ? loops_[begin_++] : copy_loop_t{1, 0, 0}; }

    // Makes a loop with this source stride the second, if there is one beside the first.
    bool bring_second(dim_t from) {
        for (int i = begin_ + 1; i < end_; ++i) {
            if (loops_[i].from != from) continue;
            for (; i > begin_ + 1; --i) std::swap(loops_[i], loops_[i - 1]);
            return true;
        }
        return false;
    }

private:
    static bool continues(const copy_loop_t &inner, const copy_loop_t &outer) {
        return outer.from == inner.from * inner.extent && outer.to == inner.to * inner.extent;
    }

    std::array<copy_loop_t, copy_nest_t::max_loops + 1> loops_;
    int begin_ = 0, end_ = 0;
};

template <typename kernel_call_t>
void repeat_over(std::span<const copy_loop_t> loops, dim_t from_size, dim_t to_size,
                 copy_args_t &args, const kernel_call_t &kernel) {
    if (loops.empty()) return kernel(args);
    const copy_loop_t &loop = loops.back();
    const char *const from = args.from;
    char *const to = args.to;
    for (dim_t i = 0; i < loop.extent; ++i) {
        args.from = from + i * loop.from * from_size;
        args.to = to + i * loop.to * to_size;
        repeat_over(loops.first(loops.size() - 1), from_size, to_size, args, kernel);
    }
}

} // namespace

nest_copier_t::nest_copier_t(const element_conf_t &element)
    : element_(element), from_size_(size_of(element.from)), to_size_(size_of(element.to)),
      run_(fetch_run_kernel(element)) {}

void nest_copier_t::expect(const copy_nest_t &nest) {
    const std::span loops(nest.loops.data(), nest.depth);
    for (const copy_loop_t &written : loops) {
        if (written.to != 1 || written.from == 1) continue;
        if (written.from == 0 && !broadcast_) broadcast_ = fetch_broadcast_kernel(element_);
        for (const copy_loop_t &read : loops) {
            if (written.from == 0 || read.from != 1 || read.to <= 1) continue;
            if (!transpose_) transpose_ = fetch_transpose_kernel(element_);
            if (repays_permuting(element_.isa, read.to, read.to) && !interleave_) {
                interleave_ = fetch_interleave_kernel(element_, int(read.to));
                interleaved_width_ = read.to;
            }
            if (!deinterleave_) expect_picking(written.from, written.from);
        }
    }
}

void nest_copier_t::expect(std::span<const copy_range_t> ranges) {
    copy_nest_t nest;
    for (const copy_range_t &range : ranges) add_loops(nest, range);
    expect(nest);
}

void nest_copier_t::expect_picking(dim_t width, dim_t count) {
    if (!repays_permuting(element_.isa, width, count)) return;
    deinterleave_ = fetch_deinterleave_kernel(element_, int(width), int(count));
    deinterleaved_width_ = width;
    picked_count_ = count;
}

void nest_copier_t::expect(channel_padding_t padding, colours_t colours) {
    pad_ = fetch_pad_kernel(element_, padding, colours);
    padding_ = padding;
    colours_ = colours;
}

bool nest_copier_t::pads(const copy_args_t &args, colours_t colours) const {
    if (!pad_ || colours != colours_ || args.to_row != padding_.padded * to_size_) return false;
    const dim_t least = pad_round_bytes / from_size_;
    if (colours == colours_t::planar)
        return args.rows == padding_.channels && args.count >= least && args.step == 1;
    return args.count == padding_.channels && args.rows >= least &&
           args.from_row == args.count * from_size_;
}

void nest_copier_t::operator()(const char *from, char *to, std::span<const copy_range_t> ranges,
                               const term_values_t *terms) const {
    copy_nest_t start;
    for_each_nest(start, ranges, [&](const copy_nest_t &nest) { (*this)(from, to, nest, terms); });
}

void nest_copier_t::operator()(const char *from, char *to, const copy_nest_t &nest,
                               const term_values_t *terms) const {
    ordered_loops_t loops(nest);
    const copy_loop_t inner = loops.rest().empty() ? copy_loop_t{1, 0, 0} : loops.rest().front();
    const bool writes_runs = inner.to == 1;
    const bool broadcasts = writes_runs && inner.from == 0 && broadcast_;
    const bool has_runs = broadcasts || (writes_runs && inner.from == 1);
    // Picking one element of several is a transposition with one column.
    const bool picks_one = writes_runs && picked_count_ == 1 &&
                           inner.from == deinterleaved_width_ &&
                           inner.extent >= vector_lanes(element_.isa);
    const bool transposes = picks_one || (writes_runs && !has_runs && transpose_ &&
                                          (loops.bring_second(1) || loops.bring_second(2)));

    // Where nothing lies side by side, the rows are one element long.
    const copy_loop_t first = has_runs || transposes ? loops.take() : copy_loop_t{1, 0, 0};
    const copy_loop_t second = picks_one ? copy_loop_t{1, 1, 0} : loops.take();
    const copy_loop_t planes = loops.take();
    const copy_loop_t &rows = transposes ? first : second, &count = transposes ? second : first;
    copy_args_t args{.from = from + nest.from * from_size_,
                     .to = to + nest.to * to_size_,
                     .count = count.extent,
                     .rows = rows.extent,
                     .planes = planes.extent,
                     .from_row = rows.from * from_size_,
                     .to_row = second.to * to_size_,
                     .from_plane = planes.from * from_size_,
                     .to_plane = planes.to * to_size_,
                     .step = count.from,
                     .terms = terms};
    if (!broadcasts && pads(args, transposes ? colours_t::planar : colours_t::by_pixel))
        return repeat_over(loops.rest(), from_size_, to_size_, args, pad_);
    if (transposes)
        return repeat_over(loops.rest(), from_size_, to_size_, args,
                           [&](const copy_args_t &at) { transpose(at); });
    repeat_over(loops.rest(), from_size_, to_size_, args, broadcasts ? broadcast_ : run_);
}

void nest_copier_t::transpose(const copy_args_t &args) const {
    const dim_t lanes = vector_lanes(element_.isa);
    if (args.step == 1 && args.rows == interleaved_width_ && args.count >= lanes &&
        args.to_row == args.rows * to_size_)
        return interleave_(args);
    if (args.step == 1 && args.count == picked_count_ && args.rows >= lanes &&
        args.from_row == deinterleaved_width_ * from_size_)
        return deinterleave_(args);
    transpose_(args);
}

} // namespace kiln::impl::x64
