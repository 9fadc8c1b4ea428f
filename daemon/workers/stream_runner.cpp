#include "daemon/workers/stream_runner.hpp"

#include "core/error.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

/// A worker swaps a planned chain at once. If it takes longer than this, the change is acknowledged anyway,
/// and the frames that the old chain makes from then on are dropped.
constexpr Time longest_wait_for_swap = std::chrono::seconds(1);
constexpr Time time_to_notice_failure = std::chrono::milliseconds(250);

} // namespace

struct StreamRunner::Prepared {
    std::shared_ptr<StreamRunner> runner; ///< It must outlive `remote`.
    std::shared_ptr<RemoteStream> remote;
    std::uint64_t link = 0; ///< Tells whether the input is still the same.
    std::uint64_t request = 0;
};

std::shared_ptr<StreamRunner> StreamRunner::create(WorkerPool& pool, const std::string& name,
                                                   SideConnector connect) {
    auto runner = std::make_shared<StreamRunner>(pool, name, std::move(connect));
    pool.add(name, runner);
    return runner;
}

StreamRunner::StreamRunner(WorkerPool& pool, std::string name, SideConnector connect)
    : pool_(pool), name_(std::move(name)), connect_side_input_(std::move(connect)),
      source_(std::make_shared<LiveSource>(
          name_, pool.origin(),
          LiveSource::Receiver{.take = std::bind_front(&StreamRunner::take_input, this),
                               .end = std::bind_front(&StreamRunner::end_input, this)})) {}

StreamRunner::~StreamRunner() {
    source_->disconnect();
    std::unique_lock lock(mutex_);
    abandon_move();
    replace_remote(nullptr);
    const auto remotes = std::move(discarded_);
    lock.unlock();
}

void StreamRunner::connect(Input input) {
    stop();
    source_->disconnect();
    const std::scoped_lock lock(mutex_);
    abandon_move();
    replace_remote(nullptr);
    feed_.clear();
    sinks_.reopen();
    pool_.set_parent(name_, input.parent);
    input_ = std::move(input);
    input_ended_ = status_.finished = false;
}

void StreamRunner::start(Settings settings) {
    stop();
    std::unique_lock lock(mutex_);
    pool_.set_needs(name_, settings.chain ? settings.chain->needs : WorkerNeeds{});
    generation_ = pool_.generations().create();
    blank_ = blank_ || !settings.chain;
    blank_rate_ = settings.fps ? std::optional(RateLimit(*settings.fps)) : std::nullopt;
    settings_ = std::move(settings);
    allow_side_inputs();
    counts_anew_ = true;
    status_.error.clear();
    status_.at_fault = false;
    retry_at_ = {};
    if (settings_->disabled)
        replace_remote(nullptr);
    else if (settings_->chain)
        leave_unsuitable_worker();
    advance();
    InputOpener opener = std::exchange(input_.opener, {});
    lock.unlock();
    if (opener)
        source_->connect(std::move(opener));
}

void StreamRunner::stop() {
    const std::scoped_lock lock(mutex_);
    // The worker may go on for a moment, with frames that this chain must not get.
    pool_.generations().retire(generation_, std::chrono::system_clock::time_point::min());
    settings_.reset();
    abandon_move();
    if (std::exchange(running_, false))
        remote_->send(message::Stop{});
}

void StreamRunner::close() {
    stop();
    finish_sinks();
    source_->disconnect();
    pool_.remove(name_);
    const std::scoped_lock lock(mutex_);
    side_addresses_.clear();
    pool_.dispose_of(std::make_shared<decltype(side_feeds_)>(std::exchange(side_feeds_, {})));
}

std::shared_ptr<const StreamRunner::Prepared> StreamRunner::prepare(const RunnableChain& chain) try {
    return prepare_once(chain);
} catch (const RemoteStream::Ended&) { // Most likely for another reason than this chain.
    std::this_thread::sleep_for(time_to_notice_failure);
    return prepare_once(chain);
}

std::shared_ptr<const StreamRunner::Prepared> StreamRunner::prepare_once(const RunnableChain& chain) {
    auto prepared = std::make_shared<Prepared>(Prepared{shared_from_this()});
    std::unique_lock lock(mutex_);
    auto worker = pool_.worker_for(name_, remote_ ? remote_->worker().get() : nullptr, &chain.needs);
    const auto format = source_->format();
    if (!format)
        return nullptr;
    prepared->remote = remote_ && remote_->worker() == worker ? remote_ : open_in(std::move(worker));
    prepared->link = input_.link;
    side_addresses_.insert(chain.side_inputs.begin(), chain.side_inputs.end());
    const RemoteStream::Request planned = prepared->remote->request(message::Prepare{chain.filters, *format});
    prepared->request = planned.number;
    lock.unlock();
    planned.reply.get();
    return prepared;
}

void StreamRunner::set_chain(RunnableChain chain, const std::shared_ptr<const Prepared>& prepared) {
    std::unique_lock lock(mutex_);
    if (!settings_)
        return;
    pool_.set_needs(name_, chain.needs);
    settings_->chain = std::move(chain);
    allow_side_inputs();
    settings_->disabled = status_.at_fault = false;
    const Generation old = std::exchange(generation_, pool_.generations().create());
    retry_at_ = {};
    abandon_move();

    const bool usable =
        prepared && prepared->link == input_.link && prepared->remote->usable() && !status_.finished;
    if (usable && prepared->remote != remote_ && !pool_.misplaced(name_, *prepared->remote->worker())) {
        replace_remote(prepared->remote);
        remote_->send(message::SetOutputs{sinks_.outputs()});
    }
    leave_unsuitable_worker();
    if (running_) {
        const auto swapped = remote_->request(run_command(usable ? prepared->request : 0));
        lock.unlock();
        std::ignore = swapped.answered_within(longest_wait_for_swap);
        return pool_.generations().retire(old, std::chrono::system_clock::now());
    }
    pool_.generations().retire(old, std::chrono::system_clock::now());
    advance();
}

void StreamRunner::allow_side_inputs() {
    side_addresses_.clear();
    if (const auto& chain = settings_.value().chain)
        side_addresses_.insert(chain->side_inputs.begin(), chain->side_inputs.end());
    source_->keep_frame_rate(std::ranges::any_of(side_addresses_, [](const SideInputAddress& address) {
        return address.kind != SideInputAddress::Kind::file;
    }));
}

void StreamRunner::leave_unsuitable_worker() try {
    if (remote_ && pool_.worker_for(name_, remote_->worker().get()) != remote_->worker())
        replace_remote(nullptr);
} catch (const Error&) { // `advance` reports it.
    replace_remote(nullptr);
}

std::optional<RemoteStream::Request> StreamRunner::attach(const std::shared_ptr<Sink>& sink,
                                                          std::uint64_t link) {
    sinks_.add(sink, link);
    const std::scoped_lock lock(mutex_);
    return remote_ ? std::optional(remote_->request(message::SetOutputs{sinks_.outputs()})) : std::nullopt;
}

void StreamRunner::detach(const std::shared_ptr<Sink>& sink) {
    sinks_.remove(sink);
    const std::scoped_lock lock(mutex_);
    if (remote_)
        remote_->send(message::SetOutputs{sinks_.outputs()});
}

std::optional<Frame> StreamRunner::take_picture(RunnableChain chain, std::size_t count,
                                                PreviewOptions options) {
    chain.filters.resize(count);
    std::unique_lock lock(mutex_);
    if (!remote_ || !source_->format() || !settings_ || !settings_->chain ||
        settings_->chain->needs.kernels != chain.needs.kernels)
        return std::nullopt;
    const auto taken = remote_->request(message::TakePicture{std::move(chain.filters), options});
    lock.unlock();
    const std::optional<Frame>& picture = taken.reply.get();
    if (!picture || !picture->has_pixels() ||
        picture->format.pixels != Preview(options).accept(picture->format).pixels)
        return std::nullopt;
    return picture;
}

void StreamRunner::wait_for_worker(const std::stop_token& stop) const {
    if (const auto process = worker())
        process->wait_until_ready(stop);
}

void StreamRunner::tick() {
    source_->send_placeholder_if_due();
    feed_.flush();
    tick_side_inputs();
    report_idle_sinks();
    std::unique_lock lock(mutex_);
    advance();
    advance_move();
    const auto remotes = std::exchange(discarded_, {});
    // No worker will deliver the last frame.
    const bool abandoned = input_ended_ && settings_ && !settings_->chain && !status_.finished;
    lock.unlock();
    if (abandoned)
        finish_sinks();
}

void StreamRunner::advance() try {
    if (!settings_ || settings_->disabled || status_.at_fault || status_.finished || Clock::now() < retry_at_)
        return;
    if (!remote_) {
        started_at_ = Clock::now();
        replace_remote(open_in(pool_.worker_for(name_, nullptr)));
        decoded_.emplace();
    }
    if (running_ || !settings_->chain)
        return;
    remote_->send(run_command());
    running_ = true;
    started_at_ = Clock::now();
} catch (const std::exception& error) {
    fail(error.what());
}

void StreamRunner::advance_move() try {
    if (moving_to_ && (!move_planned_ || move_planned_->answered_within({}))) {
        if (moving_to_->usable()) {
            replace_remote(std::exchange(moving_to_, nullptr));
            remote_->send(message::SetOutputs{sinks_.outputs()});
        }
        abandon_move();
        advance();
    } else if (!moving_to_ && remote_ && settings_ && Clock::now() >= move_at_ &&
               pool_.misplaced(name_, *remote_->worker())) {
        move_at_ = Clock::now() + std::chrono::seconds(1);
        moving_to_ = open_in(pool_.worker_for(name_, nullptr));
        if (const auto format = source_->format(); format && settings_->chain)
            move_planned_ = moving_to_->request(message::Prepare{settings_->chain->filters, *format});
    }
} catch (const std::exception& error) { // It runs on where it is.
    spdlog::debug("{}: {}", name_, error.what());
}

std::shared_ptr<RemoteStream> StreamRunner::open_in(std::shared_ptr<WorkerProcess> worker) {
    auto remote = std::make_shared<RemoteStream>(
        std::move(worker), message::Open{.name = name_, .decoding = input_.decoding, .link = input_.link},
        RemoteStream::Context{
            .feed = feed_, .sinks = sinks_, .generations = pool_.generations(), .listener = *this});
    remote->send(message::SetOutputs{sinks_.outputs()});
    return remote;
}

void StreamRunner::replace_remote(std::shared_ptr<RemoteStream> remote) {
    discard(std::exchange(remote_, std::move(remote)));
    running_ = false;
    end_run();
    decoded_.reset();
}

void StreamRunner::discard(std::shared_ptr<RemoteStream> remote) {
    if (remote)
        discarded_.emplace_back(std::move(remote))->close();
}

void StreamRunner::abandon_move() {
    discard(std::exchange(moving_to_, nullptr));
    move_planned_.reset();
}

message::Run StreamRunner::run_command(std::uint64_t prepared) {
    const FrameProperties latest = sinks_.latest();
    return {.chain = settings_.value().chain.value().filters,
            .prepared = prepared,
            .generation = generation_.numbers().front(),
            .current_generations = pool_.generations().current(),
            .fps = settings_->fps,
            .first_index = std::exchange(counts_anew_, false) ? 0 : latest.index + 1,
            .after = latest.time};
}

void StreamRunner::fail(const std::string& error) {
    if (std::exchange(status_.error, error) != error)
        spdlog::error("{}: {}; it sends no pictures meanwhile", name_, error);
    if (std::exchange(running_, false))
        remote_->send(message::Stop{});
    blank_ = counts_anew_ = true;
    retry_at_ = Clock::now() + backoff_.after(Clock::now() - started_at_);
}

void StreamRunner::worker_failed(const WorkerProcess& worker, const std::string& cause, Time pause,
                                 bool at_fault) {
    const std::scoped_lock lock(mutex_);
    if (!remote_ || remote_->worker().get() != &worker)
        return;
    abandon_move();
    replace_remote(nullptr);
    status_.error = status_.last_failure = cause;
    status_.failed_at = std::chrono::system_clock::now();
    status_.at_fault = at_fault;
    blank_ = counts_anew_ = true;
    retry_at_ = Clock::now() + pause;
}

std::shared_ptr<WorkerProcess> StreamRunner::worker() const {
    const std::scoped_lock lock(mutex_);
    return remote_ ? remote_->worker() : nullptr;
}

} // namespace pixelmill
