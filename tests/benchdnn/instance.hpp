// A problem made ready to run in one library: the primitive, and its tensors in guarded buffers.
#pragma once

#include "buffer.hpp"
#include "layout.hpp"
#include "library.hpp"
#include "values.hpp"

namespace benchdnn {

class instance_t {
public:
    instance_t(const library_t &library, problem_t problem);

    // Stores the inputs, and poisons outputs and scratch.
    void load_inputs(const inputs_t &inputs);
    // Makes a tensor use the buffer of another instance's tensor.
    void share(const std::string &name, const instance_t &owner, const std::string &owner_name);
    // Under --shares, runs them all, the last first.
    void execute();
    void execute_share(int share, int shares) { primitive_->execute_share(share, shares); }
    // Drops the tensors that --cold-cache names from every cache.
    void cool() const;
    values_t read(const tensor_t &output);
    // Says what was written outside the outputs' elements, if anything was.
    std::string stray_writes() const;

    std::string implementation() const { return primitive_->implementation(); }
    double creation_seconds() const { return creation_seconds_; }

private:
    struct slot_t {
        std::shared_ptr<buffer_t> buffer;
        std::optional<layout_t> layout; // none if only the library knows it
    };
    std::optional<layout_t> known_layout(const tensor_t &tensor) const;
    slot_t allocate(const tensor_t &tensor) const;
    void write(const tensor_t &tensor, const values_t &values);

    const problem_t problem_;
    std::unique_ptr<primitive_t> primitive_;
    std::map<std::string, slot_t> slots_;
    double creation_seconds_;
};

double seconds_now();

} // namespace benchdnn
