#include "daemon/workers/worker_outputs.hpp"

#include "core/error.hpp"

namespace pixelmill {

class WorkerOutputs::Proxy final : public Sink {
public:
    Proxy(WorkerOutputs& outputs, message::Output output) : outputs_(outputs), output_(output) {}

    [[nodiscard]] bool wants_pictures() const override { return output_.wants_pictures; }
    /// Copying such a frame to shared memory costs no more than a pass that does the same.
    [[nodiscard]] bool takes_any_strides() const override { return true; }
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override {
        return outputs_.ask(output_.number, offered);
    }
    void write(const Frame& frame) override { outputs_.add(output_, frame); }

private:
    WorkerOutputs& outputs_;
    const message::Output output_;
};

WorkerOutputs::WorkerOutputs(Channel channel, const Links& links)
    : channel_(std::move(channel)), links_(links), sender_([this](const message::NewBuffer& buffer) {
          return channel_.send(message::FromStream(buffer));
      }) {}

std::shared_ptr<Sink> WorkerOutputs::make_sink(const message::Output& output) {
    return std::make_shared<Proxy>(*this, output);
}

VideoFormat WorkerOutputs::ask(std::uint64_t output, VideoFormat offered) {
    offered.original_pixels.reset(); // Frame::original does not cross.
    const std::uint64_t number = unique_number();
    std::unique_lock lock(mutex_);
    if (closed_)
        throw Error("the stream has been closed");
    std::future<message::Accept> answered = offers_[number].get_future();
    lock.unlock();
    send(message::Offer{number, output, offered});

    message::Accept answer = answered.get();
    if (!answer.error.empty())
        throw Error("{}", answer.error);
    // Formats are equal only if they point to the same profile.
    const auto& own = offered.colour.icc_profile;
    if (auto& profile = answer.format.colour.icc_profile; profile && own && *profile == *own)
        profile = own;
    return answer.format;
}

void WorkerOutputs::set_idle(std::vector<std::uint64_t> outputs) {
    const std::scoped_lock lock(mutex_);
    idle_ = std::move(outputs);
}

void WorkerOutputs::take_answer(const message::Accept& answer) {
    const std::scoped_lock lock(mutex_);
    if (auto offer = offers_.extract(answer.offer))
        offer.mapped().set_value(answer);
}

void WorkerOutputs::add(const message::Output& output, Frame frame) {
    {
        const std::scoped_lock lock(frames_mutex_);
        sender_.announce_buffer_of(frame);
    }
    if (const std::scoped_lock lock(mutex_); std::ranges::count(idle_, output.number) > 0)
        return;
    // The supervisor still hears of a forwarded frame, for the status of the stream that gets it.
    if (output.link != 0 && links_.forward(output.link, frame))
        frame = {frame.format, frame.properties, frame.side_data};
    const std::scoped_lock lock(frames_mutex_);
    if (frame.has_pixels())
        for (auto& [other, outputs] : frames_)
            if (other.planes[0].data == frame.planes[0].data &&
                other.properties.time == frame.properties.time)
                return outputs.push_back(output.number);
    frames_.emplace_back(std::move(frame), std::vector{output.number});
}

void WorkerOutputs::deliver(message::Delivery delivery) {
    const std::scoped_lock lock(frames_mutex_);
    const auto frames = std::exchange(frames_, {});
    for (const auto& [frame, outputs] : frames)
        if (auto shared = sender_.share(frame))
            delivery.frames.push_back({outputs, std::move(*shared)});
    send(std::move(delivery));
}

void WorkerOutputs::reply(std::uint64_t request, const Frame& picture) {
    const std::scoped_lock lock(frames_mutex_);
    send(message::Reply{.request = request, .picture = sender_.share(picture)});
}

void WorkerOutputs::close() {
    channel_.shut_down();
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    for (auto& [number, answer] : std::exchange(offers_, {}))
        answer.set_value({.error = "the stream has been closed"});
}

} // namespace pixelmill
