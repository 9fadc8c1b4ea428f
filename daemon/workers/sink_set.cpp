#include "daemon/workers/sink_set.hpp"

#include "core/error.hpp"
#include "core/no_signal.hpp"
#include "daemon/workers/generation_table.hpp"

#include <algorithm>

namespace pixelmill {

void SinkSet::add(const std::shared_ptr<Sink>& sink, std::uint64_t link) {
    const std::scoped_lock lock(mutex_);
    if (finished_)
        sink->finish();
    else
        entries_[unique_number()] = {.sink = sink, .link = link};
}

void SinkSet::remove(const std::shared_ptr<Sink>& sink) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [&](const auto& item) { return item.second.sink == sink; });
}

void SinkSet::finish() {
    std::unique_lock lock(mutex_);
    finished_ = true;
    const auto entries = std::exchange(entries_, {});
    lock.unlock();
    for (const auto& [number, entry] : entries)
        entry.sink->finish();
}

void SinkSet::reopen() {
    const std::scoped_lock lock(mutex_);
    finished_ = false;
}

std::vector<message::Output> SinkSet::outputs() const {
    const std::scoped_lock lock(mutex_);
    std::vector<message::Output> outputs;
    outputs.reserve(entries_.size());
    for (const auto& [number, entry] : entries_)
        outputs.push_back({number, entry.sink->wants_pictures(), entry.link});
    return outputs;
}

std::vector<std::uint64_t> SinkSet::idle_outputs() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::uint64_t> idle;
    for (const auto& [number, entry] : entries_)
        if (entry.sink->idle())
            idle.push_back(number);
    return idle;
}

VideoFormat SinkSet::accept(std::uint64_t output, const VideoFormat& offered) {
    std::unique_lock lock(mutex_);
    if (!entries_.contains(output))
        return offered;
    const auto sink = entries_.at(output).sink;
    lock.unlock();
    VideoFormat wanted = sink->accept(offered); // It may try out encoders, which takes long.
    lock.lock();
    if (const auto found = entries_.find(output);
        found != entries_.end() && std::ranges::count(found->second.accepted, wanted.pixels) == 0)
        found->second.accepted.push_back(wanted.pixels);
    return wanted;
}

void SinkSet::require_accepted(const Frame& frame, const std::vector<std::uint64_t>& outputs) const {
    const std::scoped_lock lock(mutex_);
    for (const std::uint64_t output : outputs) {
        const auto found = entries_.find(output);
        if (found == entries_.end() || !found->second.sink->wants_pictures())
            continue;
        const Entry& entry = found->second;
        if (std::ranges::count(entry.accepted, frame.format.pixels) == 0 ||
            (!frame.has_pixels() && entry.link == 0))
            throw Error("a frame is not in the format that its output has asked for");
    }
}

void SinkSet::write(Frame frame, const std::vector<std::uint64_t>& outputs) {
    const std::scoped_lock lock(mutex_);
    const bool after_break = frame.properties.after_break;
    for (const std::uint64_t output : outputs) {
        const auto found = entries_.find(output);
        if (found == entries_.end() || frame.properties.time <= found->second.time)
            continue;
        Entry& entry = found->second;
        frame.properties.after_break = std::exchange(entry.no_signal, std::nullopt) || after_break;
        entry.format = frame.format;
        write_to(entry, frame);
    }
}

void SinkSet::write_no_signal(const Frame& input, const Generation& generation) {
    FrameProperties properties = input.properties;
    properties.placeholder = true;
    properties.decoded_at = properties.recorded_at = std::chrono::system_clock::now();
    const std::scoped_lock lock(mutex_);
    properties.index = latest_.index + 1;
    for (auto& [number, entry] : entries_) {
        if (properties.time <= entry.time)
            continue;
        if (!entry.sink->wants_pictures())
            entry.no_signal.emplace();
        else if (std::exchange(entry.no_signal_input, input.format) != input.format || !entry.no_signal)
            entry.no_signal = no_signal_picture(
                entry.format ? *entry.format : entry.sink->accept(no_signal_picture(input.format).format));
        entry.no_signal->properties = properties;
        entry.no_signal->side_data.generation = generation;
        write_to(entry, *entry.no_signal);
    }
}

void SinkSet::write_to(Entry& entry, const Frame& frame) {
    entry.time = frame.properties.time;
    if (frame.properties.time > latest_.time)
        latest_ = frame.properties;
    entry.sink->write(frame);
}

void SinkSet::write_packet(const PacketPtr& packet) const {
    const std::scoped_lock lock(mutex_);
    for (const auto& [number, entry] : entries_)
        entry.sink->write_packet(packet);
}

FrameProperties SinkSet::latest() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
}

} // namespace pixelmill
