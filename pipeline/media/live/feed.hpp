#pragma once

#include "media/input.hpp"
#include "media/live/pacer.hpp"
#include "media/live/polled_picture.hpp"

namespace pixelmill {

struct Track;

/// Tells the track that a live stream's packets belong to, or null for none. Thread-safe.
using SoundTrack = std::function<std::shared_ptr<const Track>()>;

/// One connection to an input.
struct Feed {
    enum class AtEnd { reconnect, repeat, finish };

    std::unique_ptr<Source> source;
    Pace pace = Pace::catch_up;
    AtEnd at_end = AtEnd::reconnect;
    SoundTrack sound;
};

/// Makes a connection, or throws. It must return soon after the token is stopped.
using FeedOpener = std::function<Feed(const std::stop_token&)>;

struct FeedOptions {
    InputOptions input;
    Time timeout{}; ///< Without a frame. HLS gets at least three segments.
    bool loop = false;
    PollRate poll_rate; ///< For a URL that gives a single picture.
};

/// Opens a camera, URL, file or `test:`, with a deadline on every call. Throws Error.
Feed open_feed(FeedOptions options, const std::stop_token& stop);

/// For each decoder and encoder. They split a frame into slices, which gains little beyond a few threads.
int live_codec_threads();

} // namespace pixelmill
