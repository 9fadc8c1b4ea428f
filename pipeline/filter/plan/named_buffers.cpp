#include "filter/plan/named_buffers.hpp"

#include "filter/chain_results.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

bool writes_named_buffer(const Pass& pass) {
    return std::ranges::any_of(pass.bindings, [](const Binding& binding) {
        const auto* buffer = std::get_if<BufferRef>(&binding);
        return buffer && buffer->written;
    });
}

/// A GPU's driver spends microseconds on each buffer that a kernel takes, and more on each that is zeroed or
/// read. So a built-in's results share one, and its states another. A user's stay apart, so that a trial can
/// put guards between them.
bool shares_memory(const FilterFile& file) {
    return file.built_in && file.short_form() && !file.changes_timing;
}

/// Gives the plan's latest buffer a place at the end of the owner's memory.
void place_latest(Plan& plan, std::optional<std::size_t> owner) {
    PlannedBuffer& latest = plan.buffers.back();
    if (!owner) {
        latest.memory = {plan.buffers.size() - 1};
        latest.owned_bytes = latest.bytes();
        return;
    }
    constexpr std::size_t alignment = sizeof(cl_float16);
    PlannedBuffer& first = plan.buffers[*owner];
    const std::size_t start = (first.owned_bytes + alignment - 1) / alignment * alignment;
    latest.memory = {.position = *owner, .start = start};
    first.owned_bytes = start + latest.bytes();
    if (&first != &latest && !latest.is_result())
        first.state_key += fmt::format(" {}", latest.bytes());
}

} // namespace

void add_named_buffers(Plan& plan, const Filter& filter, const FilterSetup& setup, const Sizes& sizes,
                       const std::string& key) {
    std::map<NamedBuffer::Kind, std::size_t> first_of_kind;
    for (const NamedBuffer& declared : filter.file().buffers) {
        if (filter.value(declared.name))
            throw UsageError("'{}' is a {}, so it takes no value", declared.name, declared.keyword());
        // The host function of a built-in may give the length of a state.
        const auto prepared = declared.kind == NamedBuffer::Kind::state ? setup.values.find(declared.length)
                                                                        : setup.values.end();
        const double length = prepared != setup.values.end() ? std::get<Numbers>(prepared->second).at(0)
                                                             : array_length(filter, sizes, declared);
        if (length * declared.element.length > static_cast<double>(declared.most_numbers()))
            throw UsageError("the {} '{}' would have {:.0f} numbers, and the limit is {}", declared.keyword(),
                             declared.name, length * declared.element.length, declared.most_numbers());
        PlannedBuffer& buffer = plan.buffers.emplace_back(
            PlannedBuffer{.declared = declared, .length = static_cast<std::size_t>(length)});
        buffer.delay = plan.delay;
        buffer.for_retiming = buffer.is_result() && filter.file().changes_timing;
        if (!buffer.is_result()) {
            buffer.state_key = fmt::format("{}\n{} {} {}", key, declared.name, declared.type, buffer.length);
            plan.facts.recursions += setup.retiming ? 0 : 1; // A retiming says how far back it reaches.
        }
        const std::size_t first =
            first_of_kind.try_emplace(declared.kind, plan.buffers.size() - 1).first->second;
        place_latest(plan, shares_memory(filter.file()) ? std::optional(first) : std::nullopt);
    }
}

BufferRef add_scratch_buffer(Plan& plan, std::size_t length) {
    const std::size_t position = plan.buffers.size();
    plan.buffers.push_back({.declared = {.kind = NamedBuffer::Kind::state},
                            .length = length,
                            .state_key = fmt::format("scratch {} {}", position, length)});
    place_latest(plan, std::nullopt);
    return {position, true};
}

const PlannedBuffer& named_buffer(const Plan& plan, const std::string& name) {
    std::size_t position = plan.buffers.size() - 1;
    while (plan.buffers.at(position).declared.name != name)
        --position;
    return plan.buffers[position];
}

BufferRef bind_named_buffer(const Plan& plan, const Argument& argument) {
    const PlannedBuffer& buffer = named_buffer(plan, argument.name);
    const NamedBuffer& declared = buffer.declared;

    const auto floating = [](const NumberType& type) { return type.kind == NumberType::Kind::floating; };
    const auto type = NumberType::named(argument.type);
    const bool is_pointer =
        argument.space == Argument::Space::global || argument.space == Argument::Space::constant;
    if (!is_pointer || !type || type->scalar_bytes != declared.element.scalar_bytes ||
        floating(*type) != floating(declared.element))
        throw UsageError("the {} '{}' is declared as {}, so its argument must be `__global {} *{}`",
                         declared.keyword(), declared.name, declared.type,
                         declared.holds_boxes ? "float4" : declared.type.substr(0, declared.type.find('[')),
                         declared.name);
    return {buffer.memory.position, argument.writable, buffer.memory.start};
}

void keep_measuring_passes(Plan& plan) {
    // All stages stay, so that there are results for the same frames as with pictures.
    const int last_stage = plan.retimings.empty() ? 0 : plan.retimings.back().delay + 1;
    if (last_stage == 0 && std::ranges::none_of(plan.buffers, &PlannedBuffer::is_result))
        plan.buffers.clear();
    while (!plan.passes.empty() && plan.passes.back().delay >= last_stage &&
           (plan.buffers.empty() || !writes_named_buffer(plan.passes.back())))
        plan.passes.pop_back();
    plan.delay = std::max(last_stage, plan.passes.empty() ? 0 : plan.passes.back().delay);
}

void lay_out_results(Plan& plan, const Chain& chain) {
    for (const Pass& pass : plan.passes)
        for (const Binding& binding : pass.bindings)
            if (const auto* buffer = std::get_if<BufferRef>(&binding))
                plan.buffers[buffer->position].delay = pass.delay;

    const std::vector<ResultInfo> results = results_of(chain);
    auto result = results.begin();
    for (PlannedBuffer& buffer : plan.buffers) {
        const PlannedBuffer& owner = plan.buffers[buffer.memory.position];
        buffer.delay = owner.delay;
        if (!buffer.is_result())
            continue;
        if (!buffer.for_retiming)
            buffer.result_name = (result++)->name;
        buffer.offset = &owner == &buffer ? plan.result_bytes : owner.offset + buffer.memory.start.value();
        plan.result_bytes += buffer.owned_bytes;
        // Frames that are held back have some of their results already, which the next plan must find.
        if (plan.delay > 0)
            plan.history_key += fmt::format("\n{} {} {} {}", buffer.result_name, buffer.declared.type,
                                            buffer.length, buffer.delay);
    }
}

} // namespace pixelmill
