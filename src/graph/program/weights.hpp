// The packed weights of a graph, which all its programs share, and the budget that bounds them.
#pragma once

#include "graph/program/draft.hpp"

namespace kiln::graph {

// One packing of one layer's weights. It lasts while a program uses it.
struct packed_t {
    std::string layer; // the constant, and what else decides how it can be packed
    constant_ptr plain;
    memory::desc desc;
    dim_t bytes = 0;
    std::shared_ptr<char> data{}; // a part of the block of all that were packed with it

    ~packed_t();
};

// Only the thread that plans may use it.
class weights_store_t {
public:
    explicit weights_store_t(float max_growth) : max_growth_(max_growth) {}

    // Chooses the primitive of each draft that has weights, and packs those that are new.
    //
    // Where the budget is short, a layer makes do with a packing that earlier sizes chose. But when
    // the work is well beyond any before, all layers choose afresh, so that a tiny first call does
    // not fix the speed of later ones. It then returns true, and older programs should be dropped.
    bool settle(std::span<draft_t> drafts);

private:
    float max_growth_;
    double most_work_ = 0; // the multiplications of the program that last chose afresh
    std::vector<std::weak_ptr<const packed_t>> forms_;
};

// The bytes of a product's weights in the type that the network gave them.
dim_t plain_bytes_of(const node_t &product);

} // namespace kiln::graph
