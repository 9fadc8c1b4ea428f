#pragma once

#include "daemon/events/event_hub.hpp"
#include "live/previews.hpp"

namespace pixelmill {

/// Takes a picture for each event that starts, on a thread of its own. It does so as a snapshot does, so the
/// picture has passed the stream's masks, and no picture is converted while nothing happens.
class EventPictures {
public:
    struct StreamView {
        std::shared_ptr<Preview> preview;
        std::stop_token hidden; ///< The pictures of a hidden stream are stored, but not published.
    };
    /// Throws Error.
    using PreviewOpener = std::function<StreamView(const std::string& stream, PreviewOptions)>;

    EventPictures(EventHub& hub, PreviewOpener open_preview);
    ~EventPictures();

private:
    struct Wanted {
        Event event;
        StreamView view;
        Clock::time_point deadline;
    };

    void work();
    /// Returns false if the picture may still come.
    bool settle(Wanted& wanted);
    bool take_picture(Wanted& wanted);

    EventHub& hub_;
    const PreviewOpener open_preview_;
    std::jthread thread_;
};

} // namespace pixelmill
