// Blocks, jumps and branches, and what becomes of variables where paths meet.
#include "compiler/vectoriser/lowering.hpp"

#include <algorithm>

namespace pixelmill::vectoriser {

std::size_t Lowering::open_label() {
    labels_.push_back({builder_.append({.op = Op::block}), slots_.size()});
    return labels_.size() - 1;
}

void Lowering::jump(std::size_t label) {
    if (!reachable_)
        return;
    Label& target = labels_[label];
    target.arrivals.emplace_back(builder_.append({.op = Op::jump, .scope = target.block}), slots_);
    target.arrivals.back().second.resize(target.slots);
    reachable_ = false;
}

void Lowering::jump_if(Value condition, std::size_t label) {
    if (!reachable_ || builder_.known(condition) == 0)
        return;
    if (builder_.is_constant(condition))
        return jump(label);
    const Value scope = builder_.append({.op = Op::branch, .operands = {condition}});
    jump(label);
    builder_.close(scope);
    reachable_ = true;
}

void Lowering::close_label() {
    jump(labels_.size() - 1);
    const Label label = std::move(labels_.back());
    labels_.pop_back();
    reachable_ = !label.arrivals.empty();
    if (!reachable_) {
        builder_.remove(label.block);
        slots_.resize(label.slots);
        return;
    }

    slots_ = label.arrivals.front().second;
    // A block that is left only by its last instruction is no block at all.
    if (const Value first_jump = label.arrivals.front().first; first_jump == builder_.position() - 1) {
        builder_.remove(label.block);
        builder_.roll_back(first_jump);
        return;
    }
    builder_.close(label.block);
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        Scalar& slot = slots_[i];
        Instruction phi{.op = Op::phi, .format = builder_.format(slot.value), .scope = label.block};
        for (const auto& [jump, values] : label.arrivals) {
            phi.operands.push_back(values[i].value);
            if (values[i].object != slot.object)
                slot.object = no_object;
        }
        const bool is_visible = slot.value < label.block || builder_.is_constant(slot.value);
        if (!is_visible || std::ranges::count(phi.operands, slot.value) != std::ssize(phi.operands))
            slot.value = builder_.append(std::move(phi));
    }
}

void Lowering::roll_back(Value start, const Scalars& slots) {
    builder_.roll_back(start);
    for (Label& label : labels_)
        std::erase_if(label.arrivals, [&](const auto& arrival) { return arrival.first >= start; });
    slots_ = slots;
    reachable_ = true;
}

void Lowering::select_between(Value condition, const Label& label) {
    slots_.resize(label.slots);
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        const Scalar yes = label.arrivals.front().second[i];
        const Scalar no = slots_[i];
        slots_[i] = {builder_.select(condition, yes.value, no.value),
                     yes.object == no.object ? no.object : no_object};
    }
}

void Lowering::branch(Value condition, const std::function<void()>& yes, const std::function<void()>& no) {
    if (const auto holds = builder_.known(condition))
        return *holds ? yes() : no();

    const Scalars before = slots_;
    const std::size_t label = open_label();
    const Value scope = builder_.append({.op = Op::branch, .operands = {condition}});
    yes();
    jump(label);
    const Value end = builder_.close(scope);
    slots_ = before;
    reachable_ = true;
    no();

    // Running two short arms for all lanes and choosing afterwards is faster than testing which lanes need
    // them.
    constexpr int most_for_both_arms = 48;
    const Label& arms = labels_.back();
    bool runs_both =
        reachable_ && arms.arrivals.size() == 1 && builder_.cost_since(scope) <= most_for_both_arms;
    for (Value value = scope + 1; runs_both && value < builder_.position(); ++value)
        runs_both =
            value == arms.arrivals.front().first || value == end || can_speculate(builder_.code(), value);
    if (!runs_both)
        return close_label();
    for (const Value marker : {arms.block, scope, arms.arrivals.front().first, end})
        builder_.remove(marker);
    select_between(condition, arms);
    labels_.pop_back();
}

} // namespace pixelmill::vectoriser
