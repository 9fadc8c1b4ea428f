#include "filter/check/shader_inspection.hpp"

#include "core/frame_pool.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/run/runner.hpp"
#include "filter/shader/shader_file.hpp"

#include <algorithm>
#include <random>

namespace pixelmill {
namespace {

/// Zeros stand for the shader's own size.
Filter with_output_size(const Filter& filter, Size size) {
    const ShaderFile& shader = *filter.file().shader;
    if (shader.parameter("width") || shader.parameter("height"))
        return filter;
    return filter.with({{"width", std::to_string(size.width)}, {"height", std::to_string(size.height)}});
}

Frame noise_frame(const VideoFormat& format) {
    Frame frame = FramePool().make(format);
    std::minstd_rand noise; // NOLINT(cert-msc32-c,cert-msc51-cpp): every trial gets the same frame.
    for (int plane = 0; plane < format.pixels.plane_count(); ++plane)
        std::generate_n(frame.planes[plane].data,
                        frame.planes[plane].stride * format.pixels.rows(plane, format.size.height),
                        std::ref(noise));
    return frame;
}

} // namespace

// The size that the user has given is for another input. Passes that do not run at the shader's own size get
// a second chance at a smaller one.
void inspect_shader(const Engine& engine, const Filter& filter, const InspectionRequest& request,
                    const std::function<void()>& on_built) {
    const VideoFormat input = VideoFormat{.size = request.sizes.at(0)}.stored_as(pixels::yuv420);
    std::vector<PlanRequest> requests;
    for (const Size output : {Size{}, Size{input.size.width / 2, input.size.height / 2}}) {
        requests.push_back({.input = input,
                            .chain = {with_output_size(filter, output)},
                            .outputs = {[](const VideoFormat& offered) { return offered; }}});
        if (facts_of(*make_plan(engine, requests.back())).notices.empty())
            break;
    }
    on_built();
    for (const PlanRequest& built : requests)
        if (request.runs)
            apply(engine, built, {noise_frame(input)});
}

} // namespace pixelmill
