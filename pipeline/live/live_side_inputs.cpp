#include "live/live_side_inputs.hpp"

#include "av/url.hpp"
#include "filter/dependencies.hpp"
#include "live/live_side_input.hpp"
#include "stream/file_side_input.hpp"

#include <fmt/core.h>

namespace pixelmill {

LiveSideInputs::LiveSideInputs(const Engine& engine, SourceInfo main, Connector connect)
    : engine_(engine), main_(std::move(main)), connect_(std::move(connect)) {}

std::shared_ptr<SideInput> LiveSideInputs::open(const SideInputAddress& address) {
    const Key key{address,
                  address.kind == SideInputAddress::Kind::file ? state_of_files({address.location}) : ""};
    if (const std::scoped_lock lock(mutex_); entries_.contains(key)) {
        entries_[key].idle = false;
        return entries_[key].input;
    }

    const std::shared_ptr<SideInput> input = make(address);
    const std::scoped_lock lock(mutex_);
    if (!closer_.joinable())
        closer_ = std::jthread([this](const std::stop_token& stop) {
            while (sleep_for(std::chrono::seconds(1), stop))
                close_unused();
        });
    return entries_.try_emplace(key, Entry{input}).first->second.input;
}

std::shared_ptr<SideInput> LiveSideInputs::make(const SideInputAddress& address) const {
    if (address.kind != SideInputAddress::Kind::file) {
        const std::string name =
            address.kind == SideInputAddress::Kind::url ? shown_location(address.location) : address.shown();
        return std::make_shared<LiveSideInput>(fmt::format("{}: {}", main_.name, name), connect_(address));
    }
    InputOptions input = side_input_options(address, live_codec_threads(), engine_.make_frame_pool());
    return std::make_shared<FileSideInput>(std::make_shared<SideFile>(std::move(input), std::stop_token()),
                                           main_, address.loop);
}

void LiveSideInputs::close_unused() {
    std::vector<std::shared_ptr<SideInput>> unused; // Destroyed after the lock is released.
    const std::scoped_lock lock(mutex_);
    for (auto entry = entries_.begin(); entry != entries_.end();) {
        auto& [input, idle] = entry->second;
        if (std::exchange(idle, input.use_count() == 1) && idle) {
            unused.push_back(std::move(input));
            entry = entries_.erase(entry);
        } else {
            ++entry;
        }
    }
}

} // namespace pixelmill
