// live.mp4. The stream's encoder thread muxes for each viewer and fills its queue, and the viewer's HTTP
// connection empties that queue at its own pace.
#include "daemon/http/api/call.hpp"

#include <memory>
#include <mutex>
#include <utility>

namespace pixelmill::api {
namespace {

/// Only a write shows that a viewer has gone, so a response with nothing to write ends after this long.
constexpr Time longest_video_silence = std::chrono::seconds(30);

/// The bytes that wait for one viewer. Thread-safe.
class ViewerQueue {
public:
    struct Pending {
        std::string bytes;
        bool ended = false;
        std::stop_token changed; ///< Requested when there is more, or at the end.
    };

    void push(std::string bytes) {
        const std::scoped_lock lock(mutex_);
        const std::size_t size = bytes.size();
        pieces_.push(std::move(bytes), size);
        changed_.request_stop();
    }

    void end() {
        const std::scoped_lock lock(mutex_);
        ended_ = true;
        changed_.request_stop();
    }

    Pending take() {
        const std::scoped_lock lock(mutex_);
        changed_ = {};
        Pending pending{.ended = ended_, .changed = changed_.get_token()};
        while (const auto piece = pieces_.try_pop())
            pending.bytes += *piece;
        return pending;
    }

    [[nodiscard]] bool full() const { return pieces_.full(); }

private:
    std::mutex mutex_;
    Queue<std::string> pieces_{ContainerSocket::queue_policy};
    bool ended_ = false;
    std::stop_source changed_;
};

/// The stream's end of a queue. The HTTP response owns the queue, so the viewer is connected while it exists.
class ViewerReader final : public Reader {
public:
    explicit ViewerReader(const std::shared_ptr<ViewerQueue>& queue) : queue_(queue) {}

    ~ViewerReader() override {
        if (const auto queue = queue_.lock())
            queue->end();
    }

    std::int64_t send(Message message) override {
        if (const auto queue = queue_.lock())
            queue->push(std::move(message.head.append(message.body.begin(), message.body.end())));
        return 0;
    }

    [[nodiscard]] bool behind() const override {
        const auto queue = queue_.lock();
        return !queue || queue->full();
    }

    [[nodiscard]] bool connected() const override { return !queue_.expired(); }

private:
    const std::weak_ptr<ViewerQueue> queue_;
};

/// The headers go with the first bytes, so that a stream without video can still answer with an error.
HttpResponse video_parts(const std::shared_ptr<ViewerQueue>& queue, Clock::time_point deadline) {
    auto [bytes, ended, changed] = queue->take();
    HttpResponse response{.body = std::move(bytes)};
    if (!response.body.empty()) {
        response.headers = {{"content-type", "video/mp4"}, {"accept-ranges", "none"}};
        deadline = Clock::now() + longest_video_silence;
    } else if (ended || Clock::now() >= deadline) {
        return http_error(503, "the stream has no video at the moment");
    }
    if (!ended)
        response.more = {
            .time = deadline, .sooner = changed, .next = std::bind_front(video_parts, queue, deadline)};
    return response;
}

} // namespace

HttpResponse get_mp4(const Call& call) {
    const auto queue = std::make_shared<ViewerQueue>();
    if (!call.supervisor().find(call.name())->add_viewer(std::make_shared<ViewerReader>(queue)))
        return http_error(503, fmt::format("the stream has ended, or has reached the limit of {} viewers",
                                           ClientSet<Reader>::max_readers));
    return video_parts(queue, Clock::now() + longest_video_silence);
}

} // namespace pixelmill::api
