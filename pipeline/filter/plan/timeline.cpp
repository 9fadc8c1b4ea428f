#include "filter/plan/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

namespace pixelmill {
namespace {

/// Keeps saying the format that a side input had for the whole plan, since the stream fetches frames for
/// that.
class SideInputAsPlanned final : public SideInput {
public:
    explicit SideInputAsPlanned(std::shared_ptr<SideInput> source)
        : source_(std::move(source)), kind_(source_->kind()), format_(source_->format()) {}

    [[nodiscard]] Kind kind() const override { return kind_; }
    [[nodiscard]] VideoFormat format() const override { return format_; }
    Frame frame_at(Time time, const std::stop_token& stop) override { return source_->frame_at(time, stop); }

private:
    const std::shared_ptr<SideInput> source_;
    const Kind kind_;
    const VideoFormat format_;
};

SideInputOpener opening_once(SideInputOpener open) {
    using Opened = std::map<SideInputAddress, std::shared_ptr<SideInput>>;
    return [open = std::move(open), opened = std::make_shared<Opened>()](const SideInputAddress& address) {
        std::shared_ptr<SideInput>& input = (*opened)[address];
        if (!input)
            input = std::make_shared<SideInputAsPlanned>(open(address));
        return input;
    };
}

/// An output keeps its format, whatever the filters offer at other times. The planner asks once for fields
/// and once for whole frames.
Acceptor asking_once(Acceptor accept) {
    using Answers = std::map<FieldOrder, VideoFormat>;
    return [accept = std::move(accept), answers = std::make_shared<Answers>()](const VideoFormat& offered) {
        if (!answers->contains(offered.field_order))
            answers->emplace(offered.field_order, accept(offered));
        return answers->at(offered.field_order);
    };
}

} // namespace

FilterSetup SetupCache::set_up(const std::string& place, const Filter& filter, const FilterContext& context) {
    std::vector<Entry>& entries = entries_[place + ' ' + filter.text()];
    const std::string state = filter.timed_state();
    std::erase_if(entries, [&](const Entry& entry) { return entry.timed_state != state; });
    if (const auto known = std::ranges::find(entries, context.input, &Entry::input); known != entries.end())
        return known->setup;
    return entries.emplace_back(Entry{context.input, state, set_up_filter(filter, context)}).setup;
}

Plan PlanTimeline::plan_whole(const Engine& engine, PlanRequest request) {
    request.setups = std::make_shared<SetupCache>();
    request.open_side_input = opening_once(
        request.open_side_input ? request.open_side_input
                                : stand_in_opener(std::bind_front(&Engine::load_picture, &engine)));
    for (Acceptor& accept : request.outputs)
        if (accept)
            accept = asking_once(std::move(accept));
    Plan whole = plan_without_timeline(engine, request);

    // Frames that filters keep must have one layout at all times.
    if (!whole.history_key.empty() && std::ranges::any_of(whole.timed_filters, &TimedFilter::may_need_rgba))
        request.planes = false;
    for (const Filter& filter : request.chain)
        whole.history_key +=
            fmt::format("\n{:x} {}", std::hash<std::string>()(filter.file().source.code), filter.text());
    whole.timeline = std::make_shared<PlanTimeline>(engine, std::move(request), whole);
    return whole;
}

PlanTimeline::PlanTimeline(const Engine& engine, PlanRequest request, const Plan& whole)
    : engine_(engine), request_(std::move(request)), timed_(whole.timed_filters),
      output_size_(whole.facts.output_size), result_bytes_(whole.result_bytes) {
    if (request_.live)
        build_programs();
}

/// A live stream would drop frames while it waited for a program.
void PlanTimeline::build_programs() const {
    constexpr int most_plans = 32;
    std::set<Time> times{Time{}};
    for (const Filter& filter : request_.chain) {
        times.merge(filter.sample_times());
        times.insert({filter.span().from, filter.span().to});
    }
    times.erase(Time::max());
    for (int count = 0; const Time time : times)
        if (++count <= most_plans)
            static_cast<void>(plan_for([time](int /*delay*/) { return time; }));
}

PlanTimeline::Cut PlanTimeline::cut_between(Time earlier, Time later) const {
    Cut cut = Cut::nothing;
    for (const TimedFilter& filter : timed_) {
        if (filter.span.contains(earlier) == filter.span.contains(later))
            continue;
        if (filter.hides_areas)
            return Cut::frames_and_state;
        if (filter.changes_history)
            cut = Cut::frames;
    }
    return cut;
}

std::shared_ptr<const Plan> PlanTimeline::plan_for(const std::function<Time(int delay)>& time_at) const {
    Chain chain = request_.chain;
    std::string state;
    int saved_delay = 0; // By filters that would look ahead, but do not act.
    auto timed = timed_.begin();
    for (Filter& filter : chain) {
        if (!filter.needs_time())
            continue;
        // A filter that changes the rate may move a frame's time across a cut. The frames that the plan keeps
        // must still be the same, and what went into that frame must stay hidden.
        Time time = time_at(timed->delay - saved_delay);
        if (const bool on_at_input = timed->span.contains(time_at(0));
            on_at_input != timed->span.contains(time) &&
            (timed->changes_history || (timed->hides_areas && on_at_input)))
            time = time_at(0);
        filter = filter.at_time(time);
        saved_delay += filter.acts() ? 0 : timed->own_delay;
        state += filter.timed_state() + '\n';
        ++timed;
    }

    const std::scoped_lock lock(mutex_);
    if (state == latest_state_)
        return latest_;
    PlanRequest request = request_;
    request.chain = std::move(chain);
    auto plan = std::make_shared<const Plan>(plan_without_timeline(engine_, request));
    if (plan->facts.output_size != output_size_ || plan->result_bytes != result_bytes_)
        throw UsageError(
            "at {:.2f} s, keyframes change the size of the picture or of a result, which must stay "
            "the same",
            to_seconds(time_at(0)));
    latest_state_ = std::move(state);
    return latest_ = std::move(plan);
}

} // namespace pixelmill
