#include "daemon/workers/input_feed.hpp"

#include "core/error.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

/// Where keyframes are further apart than this, a new worker waits for the next.
constexpr std::size_t most_kept_bytes = 64 << 20;
constexpr std::size_t most_kept_packets = 8192;
/// A worker skips to the latest keyframe when an earlier packet has waited this long for it.
constexpr Time longest_packet_wait = std::chrono::seconds(1);
/// More frames than a worker holds in its queues and on the device.
constexpr std::size_t most_lent_frames = 16;

} // namespace

InputFeed::Target::Target(Channel opened)
    : channel(std::move(opened)),
      sender([this](const message::NewBuffer& buffer) { return channel.send(message::ToInput(buffer)); }) {}

void InputFeed::add(Channel channel) {
    channel.refuse_when_full();
    const std::scoped_lock lock(mutex_);
    Target& target = *targets_.emplace_back(std::make_unique<Target>(std::move(channel)));
    target.next = start_;
    if (latest_picture_)
        send_pixels(target, *latest_picture_);
    flush_targets();
}

void InputFeed::push(const Frame& frame) {
    const std::scoped_lock lock(mutex_);
    const CodedPicture* coded = coded_picture_of(frame);
    latest_picture_ = frame.has_pixels() ? std::optional(frame) : std::nullopt;
    if (!coded) {
        flush_targets();
        for (const auto& target : targets_)
            if (frame.has_pixels() && (target->next < entries_.size() || !send_pixels(*target, frame)))
                dropped_ += frame.properties.placeholder ? 0 : 1;
        return;
    }

    bytes_since_start_ += coded->bytes;
    if (coded->keyframe || bytes_since_start_ > most_kept_bytes ||
        entries_.size() - start_ > most_kept_packets) {
        start_ = entries_.size();
        bytes_since_start_ = coded->bytes;
    }
    append({frame});
}

void InputFeed::end_connection(bool last) {
    const std::scoped_lock lock(mutex_);
    // A new target needs the packets of a connection that has ended only if no other will follow.
    if (!last)
        start_ = entries_.size() + 1;
    append({message::EndOfInput{last}});
}

void InputFeed::append(Entry entry) {
    entries_.push_back(std::move(entry));
    flush_targets();
}

bool InputFeed::flush() {
    const std::scoped_lock lock(mutex_);
    // A worker never writes to these channels, so one that can be read has ended.
    std::erase_if(targets_, [](const auto& target) { return target->channel.wait_for({}); });
    flush_targets();
    return !targets_.empty();
}

void InputFeed::flush_targets() {
    std::size_t unneeded = start_;
    for (const auto& target : targets_) {
        std::size_t& next = target->next;
        while (next < entries_.size() && send(*target, entries_[next]))
            ++next;
        if (next < start_ && Clock::now() - entries_[next].arrived_at > longest_packet_wait) {
            // It must still hear that the last connection has ended, or it would ignore "no signal".
            const std::size_t resume =
                start_ - (std::holds_alternative<Frame>(entries_[start_ - 1].content) ? 0 : 1);
            dropped_ += static_cast<std::int64_t>(resume - next);
            next = resume;
        }
        unneeded = std::min(unneeded, next);
    }
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(unneeded));
    start_ -= unneeded;
    for (const auto& target : targets_)
        target->next -= unneeded;
}

bool InputFeed::send(Target& target, const Entry& entry) try {
    if (const auto* end = std::get_if<message::EndOfInput>(&entry.content))
        return target.channel.send(message::ToInput(*end));
    const auto& frame = std::get<Frame>(entry.content);
    const CodedPicture& coded = *coded_picture_of(frame);
    message::VideoPacket packet{
        .packet = coded.packet_fields(), .properties = frame.properties, .arrived_at = entry.arrived_at};
    if (coded.track_fields != target.track)
        packet.new_track = *coded.track_fields;
    if (!target.channel.send(message::ToInput(std::move(packet))))
        return false;
    target.track = coded.track_fields;
    return true;
} catch (const Error& error) { // Memory or descriptors have run out. It is tried again.
    spdlog::debug("{}", error.what());
    return false;
}

bool InputFeed::send_pixels(Target& target, const Frame& frame) try {
    auto shared = target.sender.lent() < most_lent_frames ? target.sender.share(frame) : std::nullopt;
    if (!shared)
        return false;
    if (target.channel.send(message::ToInput(std::move(*shared))))
        return true;
    target.sender.take_back_latest();
    return false;
} catch (const Error& error) {
    spdlog::debug("{}", error.what());
    return false;
}

void InputFeed::clear() {
    const std::scoped_lock lock(mutex_);
    entries_.clear();
    targets_.clear();
    latest_picture_.reset();
    start_ = bytes_since_start_ = 0;
}

std::int64_t InputFeed::dropped() const {
    const std::scoped_lock lock(mutex_);
    return dropped_;
}

} // namespace pixelmill
