// Decides where each tensor lies, so that as few as possible are ever copied. A node writes its
// result to the first of these that there is:
//
//   1. its part of an output or a concat, also through reshapes and transposes on the way there;
//   2. memory in the order that a reshape further on needs;
//   3. an operand that nothing reads after it;
//   4. new memory in the arena, in the order that suits the node.
#include <algorithm>

#include "graph/program/draft.hpp"

namespace kiln::graph {
namespace {

bool slides_window(const node_t &node) {
    return node.is(op_t::convolution) || node.is(op_t::deconvolution) || node.is(op_t::pooling) ||
           node.is(op_t::adaptive_pooling) || node.is(op_t::resize);
}

// Whether a window slides over the tensor, or over one made of it with the same axes.
bool is_an_image(const node_t &node, int depth = 3) {
    return std::ranges::any_of(node.users, [&](const node_t *user) {
        if (slides_window(*user)) return user->source() == &node;
        const bool keeps_axes = user->is(op_t::cast) || user->is(op_t::slice) ||
                                user->is(op_t::concat) || user->is(op_t::group_norm);
        return keeps_axes && depth > 0 && is_an_image(*user, depth - 1);
    });
}

// What the operand of a reshape or transpose must be, for its result to be `result`.
std::optional<layout_t> before_view(const node_t &view, const layout_t &result) {
    if (view.is(op_t::transpose)) return transposed(result, inverse(view.attributes.axes));
    return reshaped(result, view.source()->dims);
}

// The layout of a reshape that copies.
layout_t layout_of_copy(const node_t &reshape) {
    layout_t image = dense(reshape.type, reshape.dims, channels_last(reshape.rank()));
    if (is_an_image(reshape) && before_view(reshape, image)) return image;
    return dense(reshape.type, reshape.dims);
}

class planner_t {
public:
    planner_t(const net_t &net, const interface_t &interface, const settings_t &settings)
        : interface_(interface), settings_(settings), places_(net.order().size()),
          steps_(net.order().size()) {
        for (const node_t *node : net.order()) steps_[node->position] = {node};
        if (!settings.shares_places) return;
        for (const node_t *node : net.order()) {
            const std::vector<const node_t *> layers = banded_around(*node, settings.threads);
            const auto is_taken = [&](const node_t *layer) {
                return steps_[layer->position].size() != 1;
            };
            if (layers.empty() || std::ranges::any_of(layers, is_taken)) continue;
            for (const node_t *layer : layers) steps_[layer->position].clear();
            steps_[layers.back()->position] = layers;
        }
    }

    void add(const node_t &node) {
        if (node.role == role_t::constant || steps_[node.position].empty()) return;
        if (node.role == role_t::input)
            places_[node.position] = external(node, interface_.inputs);
        else if (node.role == role_t::output)
            move(node, place_of(*node.source()), output_place(node));
        else if (node.is(op_t::concat))
            add_concat(node);
        else if (node.is_view())
            add_view(node);
        else
            add_operation(node);
        places_[node.position].storage->readers += std::ssize(node.users);
        for (const node_t *layer : steps_[node.position])
            for (const node_t *operand : layer->operands)
                if (operand != nullptr && places_[operand->position].storage != nullptr)
                    --places_[operand->position].storage->readers;
    }

    plan_t finish() && { return std::move(plan_); }

private:
    storage_t &new_storage(role_t role) {
        storage_t &storage = plan_.storages.emplace_back();
        storage.role = role;
        return storage;
    }

    place_t external(const node_t &node, const std::vector<layout_t> &layouts) {
        storage_t &storage = new_storage(node.role);
        storage.index = node.index;
        return {&storage, layouts[node.index]};
    }

    place_t fresh(const layout_t &layout) {
        storage_t &storage = new_storage(role_t::operation);
        storage.bytes = elements_of(layout.dims) * size_of(layout.type);
        return {&storage, layout};
    }

    place_t holding(array_ptr values) {
        storage_t &storage = new_storage(role_t::constant);
        storage.values = std::move(values);
        return {&storage, storage.values->layout};
    }

    // Constants get their values only here, so those that are packed are never kept plain.
    const place_t &place_of(const node_t &node) {
        place_t &place = places_[node.position];
        if (place.storage == nullptr) place = holding(node.constant->values());
        return place;
    }

    const place_t &output_place(const node_t &output) {
        place_t &place = places_[output.position];
        if (place.storage == nullptr) place = external(output, interface_.outputs);
        return place;
    }

    // `hint` has the order of the first part that asks.
    const place_t &concat_place(const node_t &concat, const layout_t &hint) {
        place_t &place = places_[concat.position];
        if (place.storage != nullptr) return place;
        const layout_t natural =
            dense(concat.type, concat.dims,
                  is_an_image(concat) ? channels_last(concat.rank()) : order_of(hint));
        const std::optional<place_t> found = home(concat, natural);
        return place = found ? *found : fresh(natural);
    }

    static place_t part_of(place_t whole, const node_t &concat, size_t index) {
        const dim_t axis = concat.attributes.axis;
        for (const node_t *part : std::span(concat.operands).first(index))
            whole.layout.offset += part->dims[axis] * whole.layout.strides[axis];
        whole.layout.dims = concat.operands[index]->dims;
        return whole;
    }

    // The place that `user` would have to copy the node to.
    std::optional<place_t> wanted_by(const node_t &user, const node_t &node,
                                     const layout_t &natural) {
        if (user.role == role_t::output) return output_place(user);
        if (user.is(op_t::concat) && user.type == node.type)
            return part_of(concat_place(user, natural), user,
                           std::ranges::find(user.operands, &node) - user.operands.begin());
        if (!user.is_rearrangement()) return {};
        const std::optional<layout_t> view = viewed(user, natural);
        std::optional<place_t> place = home(user, view ? *view : layout_of_copy(user));
        if (!place && !view) place = fresh(layout_of_copy(user));
        const std::optional<layout_t> before =
            place ? before_view(user, place->layout) : std::nullopt;
        if (!before) return {};
        return place_t{place->storage, *before};
    }

    // Writing across the node's own innermost axis is still better than a copy afterwards, unless
    // other users then have to read it that way.
    std::optional<place_t> home(const node_t &node, const layout_t &natural) {
        if (!settings_.shares_places) return {};
        for (const node_t *user : node.users)
            if (std::optional<place_t> place = wanted_by(*user, node, natural))
                if (node.users.size() == 1 ||
                    innermost_axis(place->layout) == innermost_axis(natural))
                    return place;
        return {};
    }

    layout_t natural_layout(const node_t &node, std::span<const place_t> operands) const {
        const bool has_channels_inside =
            slides_window(node) && (node.is_product() || innermost_axis(operands[0].layout) <= 1);
        if (has_channels_inside) return dense(node.type, node.dims, channels_last(node.rank()));
        if (node.is(op_t::matmul) || node.is(op_t::attention)) return dense(node.type, node.dims);
        // It follows its largest operand.
        const layout_t *model = nullptr;
        for (const place_t &operand : operands)
            if (operand.storage != nullptr && operand.layout.dims.size() == node.dims.size() &&
                !repeats(operand.layout) &&
                (model == nullptr || elements_of(operand.layout.dims) > elements_of(model->dims)))
                model = &operand.layout;
        return model != nullptr ? dense(node.type, node.dims, order_of(*model))
                                : dense(node.type, node.dims);
    }

    static std::optional<place_t>
    dying_operand(const node_t &node, std::span<const place_t> operands, const layout_t &natural) {
        const dim_t bytes = node.elements() * size_of(node.type);
        for (const place_t &candidate : operands) {
            storage_t *storage = candidate.storage;
            if (storage == nullptr || storage->role != role_t::operation || storage->bytes != bytes)
                continue;
            dim_t safe_reads = 0;
            for (size_t place = 0; place < operands.size(); ++place)
                safe_reads +=
                    dim_t(operands[place].storage == storage && may_overwrite(node, place) &&
                          coincide(operands[place].layout, natural));
            if (safe_reads > 0 && safe_reads == storage->readers) return place_t{storage, natural};
        }
        return {};
    }

    place_t as_list(const node_t &user, const place_t &place) {
        const layout_t list = dense(place.layout.type, place.layout.dims);
        layout_t shifted = list;
        shifted.offset = place.layout.offset;
        if (coincide(place.layout, shifted)) return {place.storage, shifted};
        if (place.storage->values)
            return holding(std::make_shared<const array_t>(copy_of(*place.storage->values)));
        place_t copy = fresh(list);
        move(user, place, copy);
        return copy;
    }

    layer_t with_operands(const node_t &node) {
        std::vector<place_t> operands(node.operands.size());
        for (size_t place = 0; place < operands.size(); ++place) {
            const node_t *operand = node.operands[place];
            if (operand == nullptr || packs(node, place, settings_) ||
                steps_[operand->position].empty())
                continue;
            operands[place] = place_of(*operand);
            if (reads_as_list(node, place)) operands[place] = as_list(node, operands[place]);
        }
        return {&node, std::move(operands)};
    }

    void add_operation(const node_t &node) {
        std::vector<layer_t> layers;
        for (const node_t *layer : steps_[node.position]) layers.push_back(with_operands(*layer));
        const layout_t natural = natural_layout(node, layers.back().operands);
        std::optional<place_t> found = layers.size() == 1 ? home(node, natural) : std::nullopt;
        if (!found && settings_.shares_places)
            found = dying_operand(node, layers.back().operands, natural);
        const place_t &result = places_[node.position] = found ? *found : fresh(natural);
        if (node.elements() > 0) append(draft_step(layers, result, settings_));
    }

    void add_view(const node_t &view) {
        const place_t &source = place_of(*view.source());
        place_t &result = places_[view.position];
        if (std::optional<layout_t> layout = viewed(view, source.layout)) {
            result = {source.storage, std::move(*layout)};
            return;
        }
        const layout_t natural = layout_of_copy(view);
        const std::optional<place_t> found = home(view, natural);
        result = found && before_view(view, found->layout) ? *found : fresh(natural);
        move(view, source, {result.storage, before_view(view, result.layout).value()});
    }

    void add_concat(const node_t &concat) {
        const node_t *largest = std::ranges::max(concat.operands, {}, &node_t::elements);
        const place_t &whole = concat_place(concat, place_of(*largest).layout);
        for (size_t i = 0; i < concat.operands.size(); ++i)
            move(concat, place_of(*concat.operands[i]), part_of(whole, concat, i));
    }

    void move(const node_t &node, const place_t &from, const place_t &to) {
        const bool is_there = from.storage == to.storage && coincide(from.layout, to.layout);
        if (!is_there && elements_of(to.layout.dims) > 0)
            append(draft_copy(node, from, to, settings_));
    }

    void append(draft_t draft) {
        const int step = int(plan_.drafts.size());
        for (const auto &[id, place] : draft.arguments) {
            if (place.storage->first < 0) place.storage->first = step;
            place.storage->last = step;
        }
        plan_.drafts.push_back(std::move(draft));
    }

    const interface_t &interface_;
    const settings_t &settings_;
    // Both by the nodes' positions. A step is made at its last node, and the others have none.
    std::vector<place_t> places_;
    std::vector<std::vector<const node_t *>> steps_;
    plan_t plan_;
};

} // namespace

plan_t plan(const net_t &net, const interface_t &interface, const settings_t &settings) {
    planner_t planner(net, interface, settings);
    for (const node_t *node : net.order()) working_on(*node, [&] { planner.add(*node); });
    return std::move(planner).finish();
}

} // namespace kiln::graph
