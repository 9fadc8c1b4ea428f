#include "daemon/workers/worker_stream.hpp"

#include "core/error.hpp"
#include "core/machine.hpp"
#include "daemon/workers/worker_side_input.hpp"
#include "live/input_connection.hpp"
#include "stream/router.hpp"

namespace pixelmill {
namespace {

constexpr std::size_t most_waiting_frames = 4;
/// How old the supervisor's counts may be while frames are decoded and none is delivered.
constexpr Time report_interval = std::chrono::milliseconds(100);
constexpr Time longest_report_delay = std::chrono::milliseconds(300);

SourceInfo live_input_info(const std::string& name) {
    return {.name = name, .frame_rate = {30, 1}, .time_base = {1, 1'000'000'000}, .live = true};
}

} // namespace

WorkerStream::WorkerStream(Context context, const message::Open& open)
    : context_(std::move(context)), name_(open.name),
      outputs_(Channel(std::move(*open.stream_channel)), context_.links),
      side_inputs_(context_.engine, live_input_info(name_),
                   std::bind_front(&WorkerStream::side_input_opener, this)),
      input_(Channel(std::move(*open.input_channel)), decoder_options(open.decoding), context_.generations,
             input_receiver()),
      link_(context_.links.add(open.link, std::bind_front(&WorkerStream::take_forwarded, this))) {}

InputOptions WorkerStream::decoder_options(Decoding decoding) const {
    return {.decoder_threads = live_codec_threads(),
            .decoding = decoding,
            .software_pixels = &context_.software_pixels,
            .pool = context_.engine.make_frame_pool(),
            .kept_decoder = std::make_shared<KeptDecoder>()};
}

InputOpener WorkerStream::side_input_opener(const SideInputAddress& address) {
    return [this, address](const std::stop_token&) -> InputConnection {
        return {.source = open_worker_side_input(address, decoder_options(Decoding::automatic), outputs_,
                                                 context_.generations, context_.links),
                .pace = Pace::immediate,
                .at_end = InputConnection::AtEnd::finish};
    };
}

WorkerInput::Receiver WorkerStream::input_receiver() {
    return {.wants =
                [this](Time time) {
                    const std::scoped_lock lock(mutex_);
                    return running_ && time > after_;
                },
            .take =
                [this](Frame frame, bool decoded_here) {
                    std::unique_lock lock(mutex_);
                    // The supervisor sends "no signal" until it has heard of the first forwarded frame.
                    if (frame.properties.placeholder && Clock::now() - forwarded_at_ < longest_report_delay)
                        return;
                    take(std::move(frame), decoded_here);
                    if (!decoded_here || Clock::now() - reported_at_ < report_interval)
                        return;
                    message::Delivery counts = report();
                    lock.unlock();
                    outputs_.send(std::move(counts));
                },
            .end =
                [this](bool last) {
                    std::unique_lock lock(mutex_);
                    if ((ended_ = last) && running_)
                        stream_->push(std::nullopt);
                    message::Delivery counts = report();
                    lock.unlock();
                    outputs_.send(std::move(counts));
                },
            .fail = [this](const message::InputFailed& failure) { outputs_.send(failure); }};
}

void WorkerStream::handle(message::Command command) {
    const std::uint64_t request = command.request;
    auto& action = command.action;
    if (const auto* answer = std::get_if<message::Accept>(&action)) {
        outputs_.take_answer(*answer);
    } else if (auto* idle = std::get_if<message::SetIdle>(&action)) {
        outputs_.set_idle(std::move(idle->outputs));
    } else if (const auto* posted = std::get_if<message::PostBoxes>(&action)) {
        const std::scoped_lock lock(mutex_);
        if (stream_)
            stream_->post_boxes(posted->time, posted->boxes);
    } else if (auto* outputs = std::get_if<message::SetOutputs>(&action)) {
        post(changes_, request, std::bind_front(&WorkerStream::set_outputs, this, std::move(*outputs)));
    } else if (auto* chain = std::get_if<message::Run>(&action)) {
        context_.generations.update(chain->current_generations);
        post(changes_, request, std::bind_front(&WorkerStream::run, this, std::move(*chain)));
    } else if (std::holds_alternative<message::Stop>(action)) {
        post(changes_, request, [this] { stop(); });
    } else if (auto* plan = std::get_if<message::Prepare>(&action)) {
        post(questions_, request, std::bind_front(&WorkerStream::prepare, this, request, std::move(*plan)));
    } else if (auto* picture = std::get_if<message::TakePicture>(&action)) {
        post(questions_, request,
             std::bind_front(&WorkerStream::take_picture, this, request, std::move(*picture)));
    } else if (std::holds_alternative<message::Close>(action)) {
        closing_ = true;
        outputs_.close();
        post(changes_, 0, [this] {
            stop();
            input_.stop();
        });
    }
}

void WorkerStream::post(TaskThread& thread, std::uint64_t request, std::function<void()> action) {
    thread.post([this, request, action = std::move(action)] {
        message::Reply reply{.request = request};
        try {
            action();
        } catch (const std::exception& error) {
            reply.failure = message::Failure::of(error);
        }
        if (request != 0)
            outputs_.send(reply);
    });
}

std::vector<std::shared_ptr<Sink>> WorkerStream::sinks() const {
    std::vector<std::shared_ptr<Sink>> all;
    all.reserve(sinks_.size());
    for (const auto& entry : sinks_)
        all.push_back(entry.second);
    return all;
}

void WorkerStream::set_outputs(const message::SetOutputs& command) {
    std::unique_lock lock(mutex_);
    const auto before = std::exchange(sinks_, {});
    for (const message::Output& output : command.outputs)
        sinks_[output.number] =
            before.contains(output.number) ? before.at(output.number) : outputs_.make_sink(output);
    if (!running_ || sinks_ == before)
        return;
    const auto stream = stream_;
    auto wanted = sinks();
    const std::uint64_t generation = generation_;
    lock.unlock();
    try {
        stream->set_sinks(std::move(wanted));
    } catch (const std::exception& error) {
        outputs_.send(message::ChainFailed{generation, error.what()});
        throw;
    }
}

void WorkerStream::prepare(std::uint64_t request, const message::Prepare& command) {
    const Chain chain = restore_chain(context_.engine, command.chain);
    std::unique_lock lock(mutex_);
    const Router router(context_.engine, {.sinks = sinks()}, name_, live_input_info(name_), {},
                        side_inputs_.opener());
    // The frames' own format holds what cannot cross between processes.
    const VideoFormat format = latest_ && !latest_->properties.placeholder ? latest_->format : command.input;
    lock.unlock();
    auto planned = router.plan_ahead(chain, format);
    lock.lock();
    prepared_ = {request, std::move(planned)};
}

void WorkerStream::run(const message::Run& command) {
    try {
        if (!change_chain(command))
            start(command);
    } catch (const std::exception& error) { // The old chain must not go on.
        outputs_.send(message::ChainFailed{command.generation, error.what()});
        stop();
    }
}

bool WorkerStream::change_chain(const message::Run& command) {
    std::unique_lock lock(mutex_);
    if (!running_)
        return false;
    const auto stream = stream_;
    auto [request, planned] = std::exchange(prepared_, {});
    lock.unlock();
    const Generation generation = context_.generations.resolve({command.generation});
    if (planned && request == command.prepared)
        stream->set_chain(*planned, generation);
    else
        stream->set_chain(restore_chain(context_.engine, command.chain), generation);
    lock.lock();
    generation_ = command.generation;
    return running_;
}

void WorkerStream::start(const message::Run& command) {
    stop();
    Chain chain = restore_chain(context_.engine, command.chain);
    const auto deliver = [this] {
        std::unique_lock lock(mutex_);
        message::Delivery delivery = report();
        lock.unlock();
        outputs_.deliver(std::move(delivery));
    };
    const std::scoped_lock lock(mutex_);
    stream_ = std::make_shared<Stream>(
        context_.engine, live_input_info(name_), std::move(chain), sinks(),
        StreamOptions{.name = name_,
                      .fps = command.fps,
                      .generation = context_.generations.resolve({command.generation}),
                      .skip_warm_up = true,
                      .after_writing = deliver,
                      .open_side_input = side_inputs_.opener(),
                      .first_index = command.first_index});
    prepared_ = {};
    running_ = true;
    run_ = unique_number();
    generation_ = command.generation;
    after_ = command.after;
    for (auto& [frame, decoded_here] : std::exchange(backlog_, {}))
        push(std::move(frame), decoded_here);
    if (ended_)
        stream_->push(std::nullopt);
    filtering_ =
        std::jthread([this, stream = stream_.get()](const std::stop_token& stop) { filter(*stream, stop); });
}

void WorkerStream::filter(Stream& stream, const std::stop_token& stop) try {
    if (stream.run(stop) != Stream::Outcome::finished)
        return;
    std::unique_lock lock(mutex_);
    message::Delivery counts = report();
    lock.unlock();
    outputs_.send(std::move(counts));
    outputs_.send(message::Finished{});
} catch (const std::exception& error) {
    std::unique_lock lock(mutex_);
    running_ = false;
    const std::uint64_t generation = generation_;
    lock.unlock();
    outputs_.send(message::ChainFailed{generation, error.what()});
    if (!dynamic_cast<const UsageError*>(&error) && !stop.stop_requested())
        context_.check_device();
}

void WorkerStream::stop() {
    std::unique_lock lock(mutex_);
    running_ = false;
    lock.unlock();
    filtering_ = {};

    // Destroying a stream waits for the frames that it has on the device.
    lock.lock();
    stopping_since_ = Clock::now();
    auto stream = std::exchange(stream_, nullptr);
    run_ = 0;
    lock.unlock();
    stream.reset();
    lock.lock();
    stopping_since_.reset();
}

void WorkerStream::take_picture(std::uint64_t request, const message::TakePicture& command) {
    std::unique_lock lock(mutex_);
    const std::optional<Frame> frame = latest_;
    lock.unlock();
    if (!frame || frame->properties.placeholder)
        return outputs_.reply(request, {});
    const Chain chain = restore_chain(context_.engine, command.chain);
    outputs_.reply(
        request, filter_frame(context_.engine, *frame, chain, command.options, name_, side_inputs_.opener()));
}

bool WorkerStream::take_forwarded(const Frame& frame) {
    if (closing_)
        return false;
    const std::scoped_lock lock(mutex_);
    if (!running_)
        return false;
    forwarded_at_ = Clock::now();
    take(frame, false);
    return true;
}

void WorkerStream::take(Frame frame, bool decoded_here) {
    if (decoded_here) {
        decoding_.processor_time += thread_time_spent();
        decoding_.format = frame.format;
        decoding_.format->original_pixels.reset();
        decoding_.time = frame.properties.time;
    }
    latest_ = frame;
    if (running_)
        return push(std::move(frame), decoded_here);
    backlog_.emplace_back(std::move(frame), decoded_here);
    if (backlog_.size() > most_waiting_frames) {
        decoding_.frames += backlog_.front().second ? 1 : 0;
        backlog_.pop_front();
    }
}

void WorkerStream::push(Frame frame, bool decoded_here) {
    if (frame.properties.time <= after_)
        return;
    after_ = frame.properties.time;
    decoding_.frames += decoded_here ? 1 : 0;
    stream_->push(std::move(frame));
}

message::Delivery WorkerStream::report() {
    reported_at_ = Clock::now();
    return {.decoding = decoding_, .run = run_, .stats = stream_ ? stream_->stats() : StreamStats{}};
}

std::optional<Clock::time_point> WorkerStream::on_device_since() const {
    const std::scoped_lock lock(mutex_);
    return stream_ ? stream_->stats().on_device_since : stopping_since_;
}

} // namespace pixelmill
