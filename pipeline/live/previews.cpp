#include "live/previews.hpp"

#include "core/error.hpp"

namespace pixelmill {
namespace {

constexpr Time preview_idle_timeout = std::chrono::seconds(5);

} // namespace

void LatestFrame::write(const Frame& frame) {
    const std::scoped_lock lock(mutex_);
    frame_ = frame;
    finished_ = false; // A file that has ended can be played again.
    std::exchange(changed_, {}).request_stop();
}

void LatestFrame::finish() {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    std::exchange(changed_, {}).request_stop();
}

LatestFrame::State LatestFrame::state() const {
    const std::scoped_lock lock(mutex_);
    const bool current = frame_ && !frame_->side_data.generation.outdated();
    return {current ? frame_ : std::nullopt, finished_, changed_.get_token()};
}

VideoFormat Preview::accept(const VideoFormat& offered) {
    return still_format(offered, options_.kind, options_.width);
}

std::string Preview::encode(const Frame& frame) {
    const std::scoped_lock lock(encoding_);
    if (encoded_time_ != frame.properties.time) {
        encoded_ = encode_still(frame, options_.kind);
        encoded_time_ = frame.properties.time;
    }
    return encoded_;
}

std::shared_ptr<Preview> Previews::open(PreviewOptions options) {
    const std::scoped_lock lock(mutex_);
    if (!entries_.contains(options)) {
        if (entries_.size() >= max_sizes && options != for_events)
            throw Error("a stream is shown in at most {} sizes at a time", max_sizes);
        auto preview = std::make_shared<Preview>(options);
        attach_(preview);
        entries_[options].preview = std::move(preview);
    }
    Entry& entry = entries_[options];
    entry.wanted_at = Clock::now();
    // The handle has its own reference count, so it expires with the last viewer even though the stream still
    // holds the preview.
    auto handle = entry.handle.lock();
    if (!handle)
        entry.handle = handle = {entry.preview.get(), [kept = entry.preview](Preview*) {}};
    return handle;
}

void Previews::expire() {
    const std::unique_lock lock(mutex_, std::try_to_lock); // A new preview may be waiting for a build.
    if (!lock)
        return;
    std::erase_if(entries_, [&](const auto& item) {
        const Entry& entry = item.second;
        const bool idle = entry.handle.expired() && Clock::now() - entry.wanted_at > preview_idle_timeout;
        if (idle)
            detach_(entry.preview);
        return idle;
    });
}

void Previews::finish() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [options, entry] : std::exchange(entries_, {})) {
        detach_(entry.preview);
        entry.preview->finish();
    }
}

Frame filter_frame(Engine& engine, const Frame& frame, const Chain& chain, PreviewOptions options,
                   const std::string& name, SideInputOpener open_side_input) {
    const auto preview = std::make_shared<Preview>(options);
    Stream stream(engine, SourceInfo{}, chain, {preview},
                  {.name = name, .open_side_input = std::move(open_side_input)});
    stream.push(frame);
    stream.push(std::nullopt);
    stream.run();
    if (auto filtered = preview->state().frame)
        return std::move(*filtered);
    throw Error("{} has no picture at the moment", name);
}

} // namespace pixelmill
