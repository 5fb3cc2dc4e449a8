#include "graph/program/weights.hpp"

#include <algorithm>
#include <map>

namespace kiln::graph {
namespace {

constexpr float uncapped = std::numeric_limits<float>::infinity();
// A first helping for every layer gains more than the fastest form for a few.
constexpr std::array helpings{2.F, uncapped};
constexpr double growth_that_renews = 1.5;
// Any use of the tiles slows the vector code of the whole run, by a fifth on Emerald Rapids. So
// split products must have at least this share of a program's multiplications.
constexpr double least_split_share = 1.0 / 3;

using forms_t = std::multimap<std::string, std::shared_ptr<const packed_t>>;

// How often each weight is used. What a fast algorithm gains for each byte follows this.
double uses_of(const node_t &product) {
    return double(product.elements()) / double(product.dims[product.channel_axis()]);
}

double multiplications_of(const node_t &product) {
    return uses_of(product) * double(product.operands[slot::weights]->elements());
}

// Whether f32 is multiplied on AMX's tiles. A grouped layer bears that ISA's name without them.
bool splits_products(const draft_t &draft) {
    return draft.node->source()->type == type_t::f32 && draft.node->attributes.groups == 1 &&
           draft.followers.empty() &&
           std::string_view(draft.chosen.impl_info_str()).ends_with("amx");
}

std::string layer_of(const node_t &product) {
    const node_t &weights = *product.operands[slot::weights];
    std::string layer = text(reinterpret_cast<uintptr_t>(weights.constant.get()), " ",
                             int(product.op), " ", int(product.source()->type));
    for (size_t axis = 0; axis < product.attributes.strides.size(); ++axis)
        layer +=
            text(" ", product.attributes.strides[axis], " ", product.attributes.dilations[axis]);
    return layer;
}

std::shared_ptr<const packed_t> find_form(const forms_t &forms, const std::string &layer,
                                          const memory::desc &desc) {
    for (auto [at, end] = forms.equal_range(layer); at != end; ++at)
        if (at->second->desc == desc) return at->second;
    return nullptr;
}

memory::desc form_in(const primitive_desc_base &pd, const weights_use_t &use) {
    return pd.query_md(query::exec_arg_md, use.id);
}

// Shares out `budget` bytes beyond those of the `paid` forms.
class chooser_t {
public:
    chooser_t(const forms_t &paid, double budget) : paid_(paid), budget_(budget) {}

    void choose(std::vector<draft_t *> drafts) {
        for (draft_t *draft : drafts) draft->chosen = offer(*draft, {});
        drop_stray_splits(drafts);
        double wanted = 0;
        for (const draft_t *draft : drafts) wanted += cost_of(*draft, draft->chosen);
        if (wanted <= budget_) return;

        std::erase_if(drafts, [&](draft_t *draft) { return cost_of(*draft, draft->chosen) == 0; });
        std::ranges::stable_sort(drafts, std::greater(), [](const draft_t *draft) {
            return uses_of(*draft->weights[0].product);
        });
        for (draft_t *draft : drafts) {
            draft->chosen = cheapest(*draft);
            budget_ -= cost_of(*draft, draft->chosen);
        }
        for (const float growth : helpings)
            for (draft_t *draft : drafts) {
                const primitive_desc_base better = offer(*draft, {.max_growth = growth});
                const double more = cost_of(*draft, better) - cost_of(*draft, draft->chosen);
                if (more > std::max(budget_, 0.0)) continue;
                budget_ -= more;
                draft->chosen = better;
            }
    }

private:
    static primitive_desc_base offer(const draft_t &draft, const weights_terms_t &terms) {
        return working_on(*draft.node, [&] { return draft.describe(terms); });
    }

    // Those layers become direct, and leave the list.
    void drop_stray_splits(std::vector<draft_t *> &drafts) {
        double all = 0, split = 0;
        for (const draft_t *draft : drafts) {
            for (const weights_use_t &use : draft->weights) all += multiplications_of(*use.product);
            if (splits_products(*draft)) split += multiplications_of(*draft->node);
        }
        if (split >= least_split_share * all) return;
        std::erase_if(drafts, [&](draft_t *draft) {
            if (!splits_products(*draft)) return false;
            draft->chosen = offer(*draft, {.max_growth = 1});
            budget_ -= cost_of(*draft, draft->chosen);
            return true;
        });
    }

    primitive_desc_base cheapest(const draft_t &draft) const {
        const auto form = paid_.find(draft.weights[0].layer);
        if (form == paid_.end() || draft.weights.size() > 1) return offer(draft, {.max_growth = 1});
        return offer(draft, {.form = &form->second->desc});
    }

    double cost_of(const draft_t &draft, const primitive_desc_base &pd) const {
        double bytes = 0;
        for (const weights_use_t &use : draft.weights) {
            const memory::desc desc = form_in(pd, use);
            if (!find_form(paid_, use.layer, desc)) bytes += double(desc.get_size());
        }
        return bytes;
    }

    const forms_t &paid_;
    double budget_;
};

// One block holds them all, so that small ones too lie in huge pages.
void pack(const std::vector<std::shared_ptr<packed_t>> &forms) {
    dim_t bytes = 0;
    for (const auto &form : forms) bytes += impl::round_up(form->bytes, 64);
    const std::shared_ptr<char> block = allocate(bytes);
    const stream alone = threadpool_interop::make_stream(the_cpu(), nullptr);
    primitive_attr attr;
    attr.set_max_threads(1);
    char *next = block.get();
    for (const auto &form : forms) {
        form->data = {block, next};
        next += impl::round_up(form->bytes, 64);
        const array_ptr plain = form->plain->values();

        const memory from(desc_of(plain->layout), the_cpu(), const_cast<char *>(plain->first()));
        const memory to(form->desc, the_cpu(), form->data.get());
        reorder(from, to, attr).execute(alone, from, to);
    }
}

} // namespace

packed_t::~packed_t() {
    if (data.use_count() > 1) discard(data.get(), bytes);
}

dim_t plain_bytes_of(const node_t &product) {
    const node_t &weights = *product.operands[slot::weights];
    return weights.elements() * size_of(weights.constant->given_type());
}

bool weights_store_t::settle(std::span<draft_t> drafts) {
    std::vector<draft_t *> weighted;
    double work = 0, budget = 0;
    for (draft_t &draft : drafts) {
        if (!draft.weights.empty()) weighted.push_back(&draft);
        for (weights_use_t &use : draft.weights) {
            use.layer = layer_of(*use.product);
            work += multiplications_of(*use.product);
            budget += double(max_growth_) * double(plain_bytes_of(*use.product));
        }
    }
    const bool renews = work > growth_that_renews * most_work_;

    forms_t known;
    std::erase_if(forms_, [](const auto &form) { return form.expired(); });
    for (const auto &weak : forms_)
        if (std::shared_ptr<const packed_t> form = weak.lock()) {
            if (!renews) budget -= double(form->bytes);
            known.emplace(form->layer, form);
        }
    const forms_t none;
    chooser_t(renews ? none : known, budget).choose(weighted);

    std::vector<std::shared_ptr<packed_t>> added;
    for (draft_t *draft : weighted)
        for (weights_use_t &use : draft->weights) {
            const memory::desc desc = form_in(draft->chosen, use);
            use.packed = find_form(known, use.layer, desc);
            if (use.packed) continue;
            use.packed = added.emplace_back(
                new packed_t{use.layer, use.product->operands[slot::weights]->constant, desc,
                             dim_t(desc.get_size())});
            known.emplace(use.layer, use.packed);
        }
    pack(added);
    forms_.insert(forms_.end(), added.begin(), added.end());
    if (renews) most_work_ = work;
    return renews;
}

} // namespace kiln::graph
