#pragma once

#include "av/input/input.hpp"
#include "live/pacer.hpp"
#include "live/polled_picture.hpp"

namespace pixelmill {

struct Track;

/// Tells the track that a live stream's packets belong to, or null for none. Thread-safe.
using AudioTrackGetter = std::function<std::shared_ptr<const Track>()>;

/// One connection to an input.
struct InputConnection {
    enum class AtEnd { reconnect, repeat, finish };

    std::unique_ptr<Source> source;
    Pace pace = Pace::catch_up;
    AtEnd at_end = AtEnd::reconnect;
    AudioTrackGetter sound;
};

/// Makes a connection, or throws. It must return soon after the token is stopped.
using InputOpener = std::function<InputConnection(const std::stop_token&)>;

struct ConnectionOptions {
    InputOptions input;
    Time timeout{}; ///< Without a frame. HLS gets at least three segments.
    bool loop = false;
    PollRate poll_rate; ///< For a URL that gives a single picture.
};

/// Opens a camera, URL, file or `test:`, with a deadline on every call. Throws Error.
InputConnection open_connection(ConnectionOptions options, const std::stop_token& stop);

/// For each decoder and encoder. They split a frame into slices, which gains little beyond a few threads.
int live_codec_threads();

} // namespace pixelmill
