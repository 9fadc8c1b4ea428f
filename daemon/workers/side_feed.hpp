#pragma once

#include "daemon/workers/input_feed.hpp"
#include "live/live_source.hpp"

namespace pixelmill {

/// In the supervisor: the connection to a URL or a stream that a chain in one worker reads as a side input.
/// Destroying it can take as long as ending the connection does.
class SideFeed {
public:
    SideFeed(const std::string& name, Clock::time_point origin, InputOpener opener, Channel channel)
        : source_(name, origin,
                  {.take = std::bind_front(&SideFeed::take, this),
                   .end = std::bind_front(&InputFeed::end_connection, &feed_)}) {
        feed_.add(std::move(channel));
        source_.connect(std::move(opener));
    }

    /// Call it often. Returns false once the worker has closed the channel.
    bool tick() {
        source_.send_placeholder_if_due();
        return feed_.flush();
    }

private:
    void take(const Source::Item& item) {
        const Frame* frame = std::get_if<Frame>(&item);
        if (!frame)
            return;
        // If the packets do not decode, the worker closes the channel and asks for a new connection.
        if (coded_picture_of(*frame))
            source_.note_decoded({.format = frame->format, .time = frame->properties.time});
        feed_.push(*frame);
    }

    InputFeed feed_;
    LiveSource source_;
};

} // namespace pixelmill
