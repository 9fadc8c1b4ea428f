#include "daemon/supervisor/live_stream.hpp"

#include "av/protocol_options.hpp"
#include "av/url.hpp"
#include "config/config_file.hpp"
#include "core/error.hpp"
#include "core/queue.hpp"
#include "core/text.hpp"
#include "live/live_side_input.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

std::string location_of(const InputSettings& input, const std::filesystem::path& folder) {
    if (std::optional<Url> url = Url::parse(input.location); url && !input.username.empty()) {
        const bool in_file = !input.password_file.empty();
        url->set_account(input.username,
                         in_file ? read_secret(folder / input.password_file) : input.password);
        return url->with_secrets();
    }
    if (!url_scheme(input.location).empty() || input.location.starts_with("test:"))
        return input.location;
    // With a format, it may be no file at all, as for x11grab.
    std::error_code absent;
    const std::filesystem::path file = folder / input.location;
    return input.format.empty() || exists(file, absent) ? file.native() : input.location;
}

/// A sink on one stream, from which another stream reads.
class Tap final : public Sink {
public:
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return offered; }
    void write(const Frame& frame) override { items.push(frame); }
    void write_packet(const PacketPtr& packet) override { items.push_side_item(packet); }
    void finish() override { items.close(); }

    Queue<Source::Item> items{{.items = 4, .when_full = WhenFull::drop_oldest}};
};

class TapSource final : public Source {
public:
    TapSource(const std::shared_ptr<StreamRunner>& parent, const std::string& name, std::uint64_t link)
        : info_{.name = "stream:" + name, .live = true}, parent_(parent) {
        parent->attach(tap_, link);
    }

    ~TapSource() override {
        if (const auto parent = parent_.lock())
            parent->detach(tap_);
    }

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    std::optional<Item> read(const std::stop_token& stop) override {
        const std::stop_callback wake(stop, [this] { tap_->items.cancel(); });
        return tap_->items.pop();
    }

private:
    SourceInfo info_;
    std::weak_ptr<StreamRunner> parent_;
    std::shared_ptr<Tap> tap_ = std::make_shared<Tap>();
};

/// Connects to a camera, URL or file. A password file is read anew for each connection.
InputOpener camera_opener(InputSettings input, std::filesystem::path folder, PollRate poll_rate,
                          const StreamRunner& runner) {
    return [input = std::move(input), folder = std::move(folder), poll_rate = std::move(poll_rate),
            &runner](const std::stop_token& stop) {
        ConnectionOptions options{.input = {.location = location_of(input, folder),
                                            .format = input.format,
                                            .options = with_tls_files_in(folder, input.options),
                                            .decoder_threads = live_codec_threads(),
                                            .undecoded = true},
                                  .timeout = from_seconds(input.timeout_seconds),
                                  .loop = input.loop,
                                  .poll_rate = poll_rate};
        if (url_scheme(input.location).starts_with("rtsp"))
            options.input.options.try_emplace("rtsp_transport", input.transport);
        InputConnection connection = open_connection(std::move(options), stop);
        if (connection.pace == Pace::exact) // A file can wait, and so loses no frames at its start.
            runner.wait_for_worker(stop);
        return connection;
    };
}

} // namespace

std::string_view StreamStatus::state() const {
    if (!loaded->fault.empty() || !runner.error.empty())
        return loaded->disabled ? "disabled" : "failed";
    if (source.state == LiveSourceStatus::State::finished && !runner.finished)
        return source.frames > 0 ? "live" : "connecting"; // Its last frames are still in the worker.
    constexpr std::array names{"connecting", "live", "down", "finished"};
    return names.at(static_cast<std::size_t>(source.state));
}

std::string StreamStatus::error() const {
    for (const std::string* error : {&loaded->fault, &runner.error, &source.error, &reload_error})
        if (!error->empty())
            return *error;
    for (const auto& [settings, output] : outputs)
        if (!output.error.empty())
            return output.error;
    return {};
}

int StreamStatus::readers() const {
    int count = 0;
    for (const auto& [settings, output] : outputs)
        count += output.readers;
    return count;
}

LiveStream::LiveStream(std::string name, Context context, LoadedStream loaded)
    : name_(std::move(name)), context_(std::move(context)),
      runner_(StreamRunner::create(
          context_.workers, name_,
          [find = context_.find](const SideInputAddress& address, std::uint64_t link) {
              if (address.kind == SideInputAddress::Kind::stream)
                  return stream_opener(find, address.location, link);
              return side_url_opener({.location = address.location, .undecoded = true}, address.loop);
          })),
      outputs_({.stream = name_,
                .network = context_.network,
                .events = context_.events,
                .folder = context_.folder,
                .state_dir = context_.state_dir,
                .audio = [source = runner_->source()] { return source->audio(); }}),
      previews_(std::bind_front(&LiveStream::attach_preview, this),
                std::bind_front(&StreamRunner::detach, runner_.get())),
      loaded_(std::make_shared<LoadedStream>(std::move(loaded))) {
    set_hidden(loaded_->settings.hidden);
    set_outputs(loaded_->outputs());
    connect(loaded_->settings.input);
    start(*loaded_);
}

/// A mask is made for one camera and its outputs. So the order here ensures that no frame of the old input
/// passes the new chain, or the other way round. Removed outputs go before the chain changes, and new ones
/// come after it.
void LiveStream::apply(LoadedStream loaded, const Prepared& prepared) {
    const auto before = this->loaded();
    const auto next = std::make_shared<const LoadedStream>(std::move(loaded));
    const StreamSettings& old = before->settings;
    const StreamSettings& wanted = next->settings;
    const bool new_input = wanted.input != old.input || (wanted != old && runner_->status().finished);
    const bool new_chain = !next->has_chain_of(*before);
    const bool paused = std::exchange(paused_, false);
    set_hidden(old.hidden || wanted.hidden);
    if (new_input) { // Before `loaded_` changes, since `picture_after` filters the source's latest frame.
        runner_->stop();
        runner_->source()->disconnect();
    }
    if (new_input || new_chain || paused) {
        std::vector<OutputSettings> staying = before->outputs();
        std::erase_if(staying,
                      [&](const auto& output) { return std::ranges::count(wanted.outputs, output) == 0; });
        set_outputs(staying);
    }
    if (new_chain && !new_input && !paused && next->fault.empty())
        runner_->set_chain(next->runnable(), prepared);
    {
        const std::scoped_lock lock(mutex_);
        loaded_ = next;
    }
    if (new_input)
        reconnect();
    else if (paused || wanted.fps != old.fps || (new_chain && !next->fault.empty()))
        start(*next);
    set_outputs(next->outputs());
    if (old.hidden && !wanted.hidden) // Viewers may see the next event's clip.
        outputs_.forget_up_to(runner_->source()->time());
    set_hidden(wanted.hidden);
}

void LiveStream::reconnect() {
    const auto current = loaded();
    runner_->stop();
    if (runner_->status().finished) { // The end of a file has closed them.
        previews_.finish();
        const std::scoped_lock lock(outputs_mutex_);
        outputs_.close_viewers();
        outputs_.update({}, {});
        attach_sinks({});
    }
    connect(current->settings.input);
    start(*current);
    set_outputs(current->outputs());
}

void LiveStream::start(const LoadedStream& loaded) {
    if (!loaded.fault.empty())
        spdlog::error("{}: {}; it sends no pictures meanwhile", name_, loaded.fault);
    *poll_rate_ = loaded.settings.fps.value_or(0);
    runner_->start({.chain = loaded.fault.empty() ? std::optional(loaded.runnable()) : std::nullopt,
                    .fps = loaded.settings.fps,
                    .disabled = loaded.disabled});
}

void LiveStream::set_hidden(bool hidden) {
    const std::scoped_lock lock(mutex_);
    if (hidden)
        hidden_.request_stop();
    else if (hidden_.stop_requested())
        hidden_ = {};
}

std::stop_token LiveStream::hidden() const {
    const std::scoped_lock lock(mutex_);
    return hidden_.get_token();
}

void LiveStream::stop() {
    set_hidden(true);
    runner_->close();
}

void LiveStream::set_outputs(const std::vector<OutputSettings>& wanted) {
    const std::scoped_lock lock(outputs_mutex_);
    const auto current = loaded();
    outputs_.allow_copying(current->allows_copying());
    outputs_.update(wanted, current->chain);
    attach_sinks(sinks());
}

bool LiveStream::add_viewer(std::shared_ptr<Reader> reader) {
    const std::scoped_lock lock(outputs_mutex_);
    if (runner_->status().finished || !outputs_.add_viewer(std::move(reader)))
        return false;
    attach_sinks(sinks());
    return true;
}

std::vector<std::shared_ptr<Sink>> LiveStream::sinks() const {
    auto all = outputs_.sinks();
    all.push_back(results_);
    return all;
}

void LiveStream::attach_sinks(const std::vector<std::shared_ptr<Sink>>& sinks) {
    std::erase_if(attached_, [&](const auto& sink) {
        const bool gone = std::ranges::count(sinks, sink) == 0;
        if (gone)
            runner_->detach(sink);
        return gone;
    });
    for (const auto& sink : sinks) {
        if (std::ranges::count(attached_, sink) > 0)
            continue;
        runner_->attach(sink);
        attached_.push_back(sink);
    }
}

void LiveStream::attach_preview(const std::shared_ptr<Sink>& preview) try {
    if (const auto planned = runner_->attach(preview))
        planned->reply.get();
} catch (const Error&) {
    runner_->detach(preview);
    throw;
}

void LiveStream::connect(const InputSettings& input) {
    {
        const std::scoped_lock lock(outputs_mutex_);
        outputs_.allow_copying(loaded()->allows_copying()); // A new camera may have come with a mask.
    }
    const std::uint64_t link = unique_number();
    runner_->connect({.opener = input.parent() ? stream_opener(context_.find, *input.parent(), link)
                                               : camera_opener(input, context_.folder, poll_rate_, *runner_),
                      .sink = outputs_.input_sink(),
                      .decoding = named<Decoding>(decoding_names, input.decoder),
                      .parent = input.parent(),
                      .link = link});
}

InputOpener LiveStream::stream_opener(Context::Finder find, std::string name, std::uint64_t link) {
    return [find = std::move(find), name = std::move(name), link](const std::stop_token&) -> InputConnection {
        const std::shared_ptr<StreamRunner> parent = find(name)->runner_;
        return {.source = std::make_unique<TapSource>(parent, name, link),
                .pace = Pace::immediate,
                .audio =
                    [weak = std::weak_ptr(parent->source())] {
                        const auto alive = weak.lock();
                        return alive ? alive->audio() : nullptr;
                    },
                .keeps_times = true};
    };
}

void LiveStream::set_reload_error(const std::string& reload_error) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(reload_error_, reload_error) != reload_error && !reload_error.empty())
        spdlog::error("{}: {}; it goes on as it was", name_, reload_error);
}

void LiveStream::housekeep() {
    previews_.expire();
    if (const std::unique_lock changing(outputs_mutex_, std::try_to_lock); changing) {
        if (outputs_.viewers_gone())
            outputs_.close_viewers();
        if (!runner_->status().finished) // Otherwise they wait for `reconnect`.
            attach_sinks(sinks());
    }
    const std::int64_t frames = runner_->status().stats.frames_out;
    const auto now = Clock::now();
    const std::scoped_lock lock(mutex_);
    if (const double seconds = to_seconds(now - counted_at_); seconds >= 1) {
        rate_ = static_cast<double>(frames - std::exchange(frames_counted_, frames)) / seconds;
        counted_at_ = now;
    }
}

std::shared_ptr<const LoadedStream> LiveStream::loaded() const {
    const std::scoped_lock lock(mutex_);
    return loaded_;
}

StreamStatus LiveStream::status() const {
    StreamStatus status{.name = name_, .runner = runner_->status(), .outputs = outputs_.status()};
    status.source = runner_->source()->status(); // Second, so that a finished stream has its final counts.
    const std::scoped_lock lock(mutex_);
    status.loaded = loaded_;
    status.rate = rate_;
    status.reload_error = reload_error_;
    return status;
}

Frame LiveStream::picture_after(std::size_t count, PreviewOptions options) const {
    // For a moment after a change to this stream, or to the one that it reads, there is no frame of the new
    // chain.
    // The limit is no time, since one try may wait long for a build.
    constexpr int most_tries = 500;
    for (int tries = 0; tries < most_tries;
         ++tries, std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
        const auto current = loaded();
        if (!current->fault.empty())
            throw Error("{}: {}", name_, current->fault);
        if (count >= current->lengths.size())
            throw UsageError("{} has only {} filters", name_, current->settings.filters.size());
        const std::size_t length = current->lengths[count];
        if (std::ranges::any_of(std::span(current->chain).subspan(length), is_mask))
            throw Error("{}: no picture is shown from before a mask", name_);

        const std::optional<Frame> picture = runner_->take_picture(current->runnable(), length, options);
        if (picture && current == loaded() && !picture->side_data.generation.outdated())
            return *picture;
        if (!picture && runner_->source()->status().state != LiveSourceStatus::State::live)
            break;
    }
    throw Error("{} has no picture at the moment", name_);
}

} // namespace pixelmill
