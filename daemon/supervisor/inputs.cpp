#include "daemon/supervisor/inputs.hpp"

#include "av/protocol_options.hpp"
#include "av/url.hpp"
#include "config/config_file.hpp"
#include "core/queue.hpp"
#include "core/text.hpp"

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

class Tap final : public Sink {
public:
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return offered; }
    void write(const Frame& frame) override { items.push(frame); }
    void carry(const PacketPtr& packet) override { items.push_side_item(packet); }
    void finish() override { items.close(); }

    Queue<Source::Item> items{{.items = 4, .when_full = WhenFull::drop_oldest}};
};

class TapSource final : public Source {
public:
    TapSource(const std::shared_ptr<StreamRunner>& parent, const std::string& name)
        : info_{.name = "stream:" + name, .live = true}, parent_(parent) {
        parent->attach(tap_);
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

} // namespace

InputOpener camera_opener(const Engine& engine, InputSettings input, std::filesystem::path folder,
                          PollRate poll_rate) {
    return [&engine, input = std::move(input), folder = std::move(folder),
            poll_rate = std::move(poll_rate)](const std::stop_token& stop) {
        static std::atomic<std::int64_t> software_pixels = 0; // All cameras share the cores.
        ConnectionOptions connection{.input = {.location = location_of(input, folder),
                                               .format = input.format,
                                               .options = with_tls_files_in(folder, input.options),
                                               .decoder_threads = live_codec_threads(),
                                               .decoding = named<Decoding>(decoding_names, input.decoder),
                                               .software_pixels = &software_pixels,
                                               .pool = engine.make_frame_pool()},
                                     .timeout = from_seconds(input.timeout_seconds),
                                     .loop = input.loop,
                                     .poll_rate = poll_rate};
        if (url_scheme(input.location).starts_with("rtsp"))
            connection.input.options.try_emplace("rtsp_transport", input.transport);
        return open_connection(std::move(connection), stop);
    };
}

InputConnection connect_to_stream(const std::shared_ptr<StreamRunner>& parent,
                                  const std::shared_ptr<const LiveSource>& source) {
    return {.source = std::make_unique<TapSource>(parent, source->info().name),
            .pace = Pace::immediate,
            .audio = [weak = std::weak_ptr(source)] {
                const auto alive = weak.lock();
                return alive ? alive->audio() : nullptr;
            }};
}

} // namespace pixelmill
