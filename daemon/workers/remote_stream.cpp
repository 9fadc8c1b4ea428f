#include "daemon/workers/remote_stream.hpp"

namespace pixelmill {

RemoteStream::RemoteStream(std::shared_ptr<WorkerProcess> worker, message::Open open, const Context& context)
    : RemoteStream(std::move(worker), std::move(open), context, Channel::open()) {}

RemoteStream::RemoteStream(std::shared_ptr<WorkerProcess> worker, message::Open open, const Context& context,
                           std::pair<Channel, PassedFile> channel)
    : worker_(std::move(worker)), context_(context), channel_(std::move(channel.first)),
      frames_(context.generations) {
    auto [input, other_end] = Channel::open();
    open.input_channel = std::move(other_end);
    open.stream_channel = std::move(channel.second);
    context_.feed.add(std::move(input));
    send(std::move(open));
    thread_ = std::jthread([this] { work(); });
}

void RemoteStream::close() {
    if (!closed_.exchange(true))
        send(message::Close{});
    channel_.shut_down();
}

RemoteStream::Request RemoteStream::request(Action action) {
    const std::uint64_t number = unique_number();
    const std::scoped_lock lock(mutex_);
    Request request{number, requests_[number].get_future()};
    if (ended_)
        fail_requests();
    worker_->send({number_, number, std::move(action)});
    return request;
}

void RemoteStream::set_idle(std::vector<std::uint64_t> outputs) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(idle_, outputs) != outputs)
        send(message::SetIdle{std::move(outputs)});
}

void RemoteStream::work() {
    try {
        while (auto next = channel_.receive<message::FromStream>())
            std::visit([this](auto& content) { this->handle(content); }, *next);
    } catch (const std::exception& error) {
        worker_->kill(fmt::format("sent something wrong: {}", error.what()));
    }
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    fail_requests();
}

void RemoteStream::fail_requests() {
    for (auto& [number, reply] : std::exchange(requests_, {}))
        reply.set_exception(std::make_exception_ptr(Ended()));
}

void RemoteStream::handle(message::Delivery& delivery) {
    if (delivery.decoding.format)
        require_valid_format(*delivery.decoding.format);
    Frames frames;
    for (auto& [outputs, frame] : delivery.frames)
        frames.emplace_back(frames_.take(std::move(frame)), std::move(outputs));
    for (const auto& [frame, outputs] : frames)
        context_.sinks.require_accepted(frame, outputs);
    context_.listener.delivered(*this, delivery, frames);
}

void RemoteStream::handle(const message::Offer& offer) const {
    require_valid_format(offer.format);
    message::Accept answer{.offer = offer.number};
    try {
        answer.format = context_.sinks.accept(offer.output, offer.format);
    } catch (const std::exception& error) {
        answer.error = error.what();
    }
    send(std::move(answer));
}

void RemoteStream::handle(message::Reply& reply) {
    const auto picture =
        reply.picture ? std::optional(frames_.take(std::move(*reply.picture))) : std::nullopt;
    const std::scoped_lock lock(mutex_);
    if (auto request = requests_.extract(reply.request); request && reply.failure)
        request.mapped().set_exception(reply.failure->exception());
    else if (request)
        request.mapped().set_value(picture);
}

} // namespace pixelmill
