#include "filter/plan/planner.hpp"

#include "filter/builtin/fields.hpp"
#include "filter/plan/chain_planner.hpp"
#include "filter/plan/lane_pass.hpp"
#include "filter/plan/named_buffers.hpp"
#include "filter/plan/timeline.hpp"
#include "filter/plan/vectorised_call.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

bool is_padded_copy(Size picture, Size frame) {
    const auto fits = [](int side, int padded) { return padded == side || padded == side + side % 2; };
    return fits(picture.width, frame.width) && fits(picture.height, frame.height);
}

/// Whether a frame of `picture` is one of `output` too, but for its tags.
bool has_same_samples(const VideoFormat& picture, const VideoFormat& output) {
    return picture.size == output.size && picture.pixels == output.pixels &&
           picture.colour.matrix == output.colour.matrix &&
           picture.colour.full_range == output.colour.full_range && ChromaGrid(picture) == ChromaGrid(output);
}

/// Plans a chain, and then each output with the filters that it needs: deinterlacing, tone mapping and
/// scaling.
class Planner {
public:
    Planner(const Engine& engine, const PlanRequest& request, Storage storage)
        : request_(request), passes_(engine, request, storage), builder_(passes_.builder()),
          chain_(request, passes_) {}

    /// Each output gets its own conversion, so a filter that is inserted for one does not affect the others.
    void add_outputs() {
        std::vector<Output> distinct;
        for (const Acceptor& accept : request_.outputs) {
            if (!accept) {
                builder_.plan().output_order.emplace_back();
                continue;
            }
            const Output output = negotiate(accept);
            builder_.plan().output_order.emplace_back(std::ranges::find(distinct, output) - distinct.begin());
            if (builder_.plan().output_order.back() == distinct.size())
                distinct.push_back(output);
        }

        const auto takes_planes = [&](const Output& output) { return suits_planes(output.format); };
        passes_.start(distinct.empty() || std::ranges::any_of(distinct, takes_planes));
        only_output_ = distinct.size() == 1;

        // No picture is wanted. The last pass is built all the same, to check its filters.
        if (distinct.empty()) {
            builder_.bookmark();
            return keep_measuring_passes(builder_.plan());
        }

        // With no filter, each output is converted straight from the input. That keeps the levels that RGB
        // cannot hold.
        if (builder_.plan().unfiltered && std::ranges::none_of(distinct, &Output::deinterlaced)) {
            for (const VideoFormat offered = picture(); const Output& output : distinct) {
                chain_.continue_from(input_frame, offered);
                add_output(output.format);
            }
            return;
        }

        const auto branch = [&] { return std::pair(builder_.finish_pass(), picture()); };
        const bool all_deinterlaced = std::ranges::all_of(distinct, &Output::deinterlaced);
        std::array<std::pair<int, VideoFormat>, 2> pictures; // As the chain leaves it, and deinterlaced.
        if (distinct.size() != 1 && !all_deinterlaced)
            pictures[0] = branch();
        if (std::ranges::any_of(distinct, &Output::deinterlaced))
            chain_.deinterlace("an output takes whole frames");
        if (distinct.size() == 1)
            return add_output(distinct[0].format);

        pictures[1] = branch();
        for (const Output& output : distinct) {
            const auto& [intermediate, format] = pictures.at(output.deinterlaced ? 1 : 0);
            chain_.continue_from(intermediate, format);
            add_output(output.format);
        }
    }

    /// Without `add_outputs`, the chain runs on planes if it can.
    PlanBuilder& builder() {
        passes_.start(true);
        return builder_;
    }

private:
    struct Output {
        VideoFormat format;
        bool deinterlaced = false;
        bool operator==(const Output&) const = default;
    };

    [[nodiscard]] const VideoFormat& picture() const { return chain_.format(); }

    /// An output with finer chroma would show that planes have less of it than RGBA, after shrinking for one.
    [[nodiscard]] bool suits_planes(const VideoFormat& output) const {
        return planes_suit(picture(), output) && (output.colour.hdr() || !picture().colour.hdr());
    }

    [[nodiscard]] bool needs_deinterlacing(const VideoFormat& output) const {
        return chain_.interlaced() && (output.field_order == FieldOrder::progressive ||
                                       !is_padded_copy(picture().size, output.size));
    }

    [[nodiscard]] Output negotiate(const Acceptor& accept) const {
        const VideoFormat wanted = accept(picture());
        if (!needs_deinterlacing(wanted))
            return {wanted};
        VideoFormat progressive = picture();
        progressive.field_order = FieldOrder::progressive;
        return {accept(progressive), true};
    }

    void add_output(const VideoFormat& output) {
        builder_.allow_planes(passes_.planes_possible() && suits_planes(output));
        if (picture().colour.hdr() && !output.colour.hdr())
            chain_.tone_map("an output holds only SDR");
        if (!is_padded_copy(picture().size, output.size)) {
            const Size size = fitted_size(picture().shape() / output.sample_aspect.value(), output.size);
            chain_.add(scale_filter(size));
            if (size != output.size)
                chain_.add(Filter::parse(
                    fmt::format("pad width={} height={}", output.size.width, output.size.height)));
        }
        if (!chain_.alpha_maker().empty() && !output.pixels.has_alpha() && !request_.input.pixels.has_alpha())
            chain_.warn(fmt::format(
                "leaving out the alpha that {} writes; to keep it, give that filter alpha=keep and write a "
                "format that holds alpha, such as PNG or WebM. alpha=drop ends this warning",
                chain_.alpha_maker()));
        else if (picture().pixels.has_alpha() && !output.pixels.has_alpha())
            chain_.warn("leaving out the alpha channel, which an output cannot hold");
        if (picture().spatial != SpatialTags{} && output.spatial == SpatialTags{})
            chain_.warn("leaving out the 360° and stereo tags, which an output cannot hold");

        Plan& plan = builder_.plan();
        plan.hands_on_input = request_.outputs_take_any_strides && only_output_ && plan.unfiltered &&
                              has_same_samples(picture(), output);
        if (plan.hands_on_input)
            return plan.outputs.push_back(output);
        passes_.end_pass_unless_fusing();
        builder_.write_output(output);
    }

    const PlanRequest& request_;
    DeferredBuilder passes_;
    PlanBuilder& builder_;
    ChainPlanner chain_;
    bool only_output_ = false;
};

Plan plan_as_asked(const Engine& engine, const PlanRequest& request) {
    const Device& device = engine.device();
    return explaining_opencl(device.info().name, [&] {
        for (const Storage storage : {Storage::image, Storage::emulated_image}) {
            if (storage == Storage::image && !device.prefers_images())
                continue;
            Planner planner(engine, request, storage);
            planner.add_outputs();
            for (PlannedRetiming& end : planner.builder().plan().retimings)
                end.live = request.live;
            lay_out_results(planner.builder().plan(), request.chain);
            if (!planner.builder().has_image_beyond(device.info().max_image))
                return std::move(planner.builder()).finish();
        }
        throw UsageError("a kernel needs real images, and those of {} end at {}x{}", device.info().name,
                         device.info().max_image.width, device.info().max_image.height);
    });
}

} // namespace

void Notice::log(std::string_view stream_name) const {
    spdlog::log(warning ? spdlog::level::warn : spdlog::level::info, "{}: {}", stream_name, text);
}

std::shared_ptr<const Plan> make_plan(const Engine& engine, const PlanRequest& request) {
    PlanRequest own = request;
    // Video that the chain says is interlaced gets the plan of video that is marked so, which keeps its
    // fields' colours apart. The cadence of telecined video then also goes on where its marks begin.
    if (const auto first = std::ranges::find_if(own.chain, joins_fields);
        first != own.chain.end() && own.input.field_order == FieldOrder::progressive)
        own.input.field_order = assumed_field_order(*first);
    return std::make_shared<const Plan>(std::ranges::any_of(own.chain, &Filter::needs_time)
                                            ? PlanTimeline::plan_whole(engine, own)
                                            : plan_without_timeline(engine, own));
}

Plan plan_without_timeline(const Engine& engine, PlanRequest& request) try {
    return plan_as_asked(engine, request);
} catch (const LaneBuildError& error) {
    request.vectorise = false;
    Plan plan = plan_as_asked(engine, request);
    const std::string reason = fmt::format("vector code cannot be used, since {}", error.what());
    plan.facts.notices.push_back({.text = reason, .warning = true});
    for (PlanFacts::Step& step : plan.facts.steps)
        if (!step.vectorisation.empty())
            step.vectorisation = "not vectorised: " + reason;
    return plan;
}

PlanBuilder plan_side_input(const Engine& engine, const PlanRequest& request, Layout layout) {
    Planner planner(engine, request, layout.storage);
    if (!request.outputs.empty())
        planner.add_outputs();
    return std::move(planner.builder());
}

} // namespace pixelmill
