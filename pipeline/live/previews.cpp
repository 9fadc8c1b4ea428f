#include "live/previews.hpp"

#include "core/error.hpp"

namespace pixelmill {
namespace {

constexpr Time preview_linger = std::chrono::seconds(5);

class OneFrame final : public Source {
public:
    explicit OneFrame(Frame frame) : frame_(std::move(frame)) {}

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    std::optional<Item> read(const std::stop_token& /*stop*/) override { return std::exchange(frame_, {}); }

private:
    SourceInfo info_{.name = "a picture", .frame_rate = {30, 1}, .time_base = {1, 1'000'000'000}};
    std::optional<Item> frame_;
};

} // namespace

VideoFormat Preview::accept(const VideoFormat& offered) {
    return still_format(offered, wish_.kind, wish_.width);
}

void Preview::write(const Frame& frame) {
    const std::scoped_lock lock(mutex_);
    frame_ = frame;
    std::exchange(changed_, {}).request_stop();
}

void Preview::finish() {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    std::exchange(changed_, {}).request_stop();
}

Preview::State Preview::state() const {
    const std::scoped_lock lock(mutex_);
    const bool current = frame_ && !frame_->side_data.generation.outdated();
    return {current ? frame_ : std::nullopt, finished_, changed_.get_token()};
}

std::string Preview::encode(const Frame& frame) {
    const std::scoped_lock lock(encoding_);
    if (encoded_time_ != frame.properties.time) {
        encoded_ = encode_still(frame, wish_.kind);
        encoded_time_ = frame.properties.time;
    }
    return encoded_;
}

std::shared_ptr<Preview> Previews::open(PreviewOptions wish) {
    const std::scoped_lock lock(mutex_);
    if (!entries_.contains(wish)) {
        if (entries_.size() >= max_sizes)
            throw Error("a stream is shown in at most {} sizes at a time", max_sizes);
        auto preview = std::make_shared<Preview>(wish);
        runner_.attach(preview);
        entries_[wish].preview = std::move(preview);
    }
    Entry& entry = entries_[wish];
    entry.wanted_at = Clock::now();
    // The loan has a count of its own, apart from the stream's references.
    auto loan = entry.loan.lock();
    if (!loan)
        entry.loan = loan = {entry.preview.get(), [kept = entry.preview](Preview*) {}};
    return loan;
}

void Previews::expire() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [&](const auto& item) {
        const Entry& entry = item.second;
        const bool idle = entry.loan.expired() && Clock::now() - entry.wanted_at > preview_linger;
        if (idle)
            runner_.detach(entry.preview);
        return idle;
    });
}

void Previews::finish() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [wish, entry] : std::exchange(entries_, {})) {
        runner_.detach(entry.preview);
        entry.preview->finish();
    }
}

Frame filter_frame(Engine& engine, const Frame& frame, const Chain& chain, PreviewOptions wish,
                   const std::string& name) {
    const auto preview = std::make_shared<Preview>(wish);
    Stream(engine, std::make_shared<OneFrame>(frame), chain, {preview}, {.name = name}).run();
    if (auto filtered = preview->state().frame)
        return std::move(*filtered);
    throw Error("{} has no picture at the moment", name);
}

} // namespace pixelmill
