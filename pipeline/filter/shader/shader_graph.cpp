#include "filter/shader/shader_graph.hpp"

#include "filter/plan/colour_matrix.hpp"

#include <set>

namespace pixelmill {

void ShaderGraph::prune() {
    std::set<int> needed;
    for (const Channel& channel : channels)
        needed.insert(channel.picture);
    for (std::size_t step = steps.size(); step-- > 0;)
        if (needed.contains(steps[step].picture))
            for (const Input& input : steps[step].inputs)
                needed.insert(input.picture);
    std::erase_if(steps, [&](const Step& step) { return !needed.contains(step.picture); });
}

void ShaderGraph::end_at(std::size_t step) {
    steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(step) + 1, steps.end());
    const Step& last = steps.back();
    channels.clear();
    for (const int component : {0, 1, 2})
        channels.push_back({last.picture, last.is_grey ? 0 : component});
    channels_are_yuv = false;
    size = pictures[last.picture].size;
}

Numbers yuv_to_rgb_rows(const VideoFormat& coding) {
    Numbers rows = samples_to_rgba(coding);
    const double top = 1 / rows[12];
    rows.resize(12);
    for (std::size_t i = 0; i < rows.size(); ++i)
        rows[i] *= i % 4 < 3 ? top : 1;
    return rows;
}

Numbers rgb_to_yuv_rows(const VideoFormat& coding) {
    Numbers rows = rgba_to_samples(coding);
    const double top = rows[12];
    rows.resize(12);
    for (double& number : rows)
        number /= top;
    return rows;
}

} // namespace pixelmill
