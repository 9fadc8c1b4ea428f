#include "filter/plan/kernel_range.hpp"

#include "filter/builtin/filter_setup.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace pixelmill {
namespace {

using Counts = std::vector<std::size_t>;

Counts evaluate_counts(const Filter& filter, const Sizes& sizes, const Extent& extent) {
    constexpr double most = 4.0 * max_frame_side * max_frame_side;
    Counts counts;
    for (const std::string& expression : extent) {
        const double count = std::ceil(evaluate_for(filter, sizes, expression) - 1e-6);
        if (count < 1 || count > most)
            throw UsageError("'{}' gives {} work items; it must be from 1 to {:.0f}", expression, count,
                             most);
        counts.push_back(static_cast<std::size_t>(count));
    }
    return counts;
}

cl::NDRange to_range(const Counts& counts) {
    return counts.empty()       ? cl::NullRange
           : counts.size() == 1 ? cl::NDRange(counts[0])
                                : cl::NDRange(counts[0], counts[1]);
}

void require_runnable(const Counts& group, std::size_t depth, const Program::Kernel& kernel,
                      const DeviceInfo& device) {
    const std::size_t most = std::min(kernel.max_group, device.max_work_group);
    bool fits = depth <= 1 && group[0] * (group.size() > 1 ? group[1] : 1) <= most;
    for (std::size_t i = 0; i < group.size(); ++i)
        fits = fits && group[i] <= device.max_work_items[i];
    if (!fits)
        throw UsageError("a work-group of {}{} is more than {} can run, which is {} work items in one or two "
                         "dimensions: make reqd_work_group_size or `//! group` smaller, as group=16,16 does",
                         fmt::join(group, "x"), depth > 1 ? fmt::format("x{}", depth) : "", device.name,
                         most);
}

} // namespace

void set_kernel_range(Pass& pass, const DeviceInfo& device, const Filter& filter,
                      const LaunchSettings& launch, const Sizes& sizes) {
    const Size size = sizes.output;
    const FilterFile& file = filter.file();
    const Program::Kernel& kernel = pass.program->kernels.at(pass.kernel);
    const Outline::Needs needs = file.outline.needs(pass.kernel);
    const auto& required = kernel.required_group;

    Counts range = evaluate_counts(filter, sizes, launch.range);
    if (range.empty())
        range = needs.second_dimension || required[1] > 1 || launch.group.size() > 1
                    ? Counts{static_cast<std::size_t>(size.width), static_cast<std::size_t>(size.height)}
                    : Counts{size.area()};

    Counts group = evaluate_counts(filter, sizes, launch.group);
    if (required[0] > 0)
        group = required[1] > 1 ? Counts{required[0], required[1]} : Counts{required[0]};
    if (group.empty() && needs.work_groups)
        group = range.size() == 1 ? Counts{256} : Counts{16, 16};

    if (!group.empty()) {
        range.resize(std::max(range.size(), group.size()), 1);
        group.resize(range.size(), 1);
        require_runnable(group, required[2], kernel, device);
        for (std::size_t i = 0; i < range.size(); ++i)
            range[i] = (range[i] + group[i] - 1) / group[i] * group[i];
    } else if (device.type == DeviceInfo::Type::cpu) {
        // Long runs along a row suit a CPU's caches better than the tiles that its driver would choose.
        group = Counts(range.size(), 1);
        for (group[0] = std::min({range[0], kernel.max_group, device.max_work_items[0]});
             range[0] % group[0] != 0;)
            --group[0];
    }
    pass.global = to_range(range);
    pass.local = to_range(group);
}

} // namespace pixelmill
