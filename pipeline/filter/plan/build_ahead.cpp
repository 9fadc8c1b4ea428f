#include "filter/plan/build_ahead.hpp"

#include "filter/plan/plan_builder.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

void build_input_conversion(const Engine& engine, const VideoFormat& input) try {
    PlanBuilder builder(engine, input,
                        engine.device().prefers_images() ? Storage::image : Storage::emulated_image,
                        ChromaResampling::interpolated);
    builder.finish_pass(builder.working_layout());
} catch (const std::exception& error) {
    spdlog::debug("not built ahead: {}", error.what());
}

} // namespace pixelmill
