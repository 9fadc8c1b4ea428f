#include "core/json.hpp"
#include "daemon/http/api/call.hpp"

#include <cmath>

namespace pixelmill::api {
namespace {

/// Prometheus's text format. Labels hold only names, which need no escaping.
class Exposition {
public:
    /// By convention, the name of a counter ends in _total.
    void family(std::string_view name, std::string_view help) {
        name_ = name;
        text += fmt::format("# HELP pixelmill_{0} {1}\n# TYPE pixelmill_{0} {2}\n", name, help,
                            name.ends_with("_total") ? "counter" : "gauge");
    }

    template <typename Number>
    void sample(std::string_view labels, Number value) {
        sample(labels, fmt::format("{}", +value));
    }

    void sample(std::string_view labels, const std::string& value) {
        text += fmt::format("pixelmill_{}{{{}}} {}\n", name_, labels, value);
    }

    std::string text;

private:
    std::string_view name_;
};

std::string metric_text(double number) {
    if (std::isinf(number))
        return number > 0 ? "+Inf" : "-Inf";
    return std::isnan(number) ? "NaN" : number_text(number);
}

std::string stream_label(const StreamStatus& stream) {
    return fmt::format("stream=\"{}\"", stream.name);
}

void add_streams(Exposition& page, const std::vector<StreamStatus>& streams) {
    const auto add = [&](std::string_view name, std::string_view help, const auto& value_of) {
        page.family(name, help);
        for (const StreamStatus& stream : streams)
            page.sample(stream_label(stream), value_of(stream));
    };
    add("stream_up", "Whether filtered frames of the input are flowing.",
        [](auto& s) { return s.state() == "live"; });
    add("frames_in_total", "Frames decoded.", [](auto& s) { return s.source.frames; });
    add("frames_out_total", "Frames filtered, with placeholders.",
        [](auto& s) { return s.runner.stats.frames_out; });
    add("frames_dropped_total", "Frames dropped because the chain was too slow.",
        [](auto& s) { return s.dropped(); });
    add("reconnects_total", "Attempts to open the input again.", [](auto& s) { return s.source.reconnects; });
    add("readers", "Readers on the stream's sockets.", [](auto& s) { return s.readers(); });
    add("latency_seconds", "From decoding to the outputs, of the latest frame.",
        [](auto& s) { return to_seconds(s.runner.stats.delay); });
}

void add_stages(Exposition& page, const std::vector<StreamStatus>& streams) {
    page.family("stage_seconds_total", "Time that each stage has spent working.");
    for (const StreamStatus& stream : streams) {
        const StreamStats& stats = stream.runner.stats;
        for (const auto& [stage, time] : {std::pair{"decode", stream.source.decode_time},
                                          {"submit", stats.submit_time},
                                          {"upload", stats.device.upload},
                                          {"kernels", stats.device.kernels},
                                          {"download", stats.device.download},
                                          {"deliver", stats.encode_time}})
            page.sample(fmt::format("{},stage=\"{}\"", stream_label(stream), stage), to_seconds(time));
    }
}

void add_outputs(Exposition& page, const std::vector<StreamStatus>& streams) {
    const auto add = [&](std::string_view name, std::string_view help, auto field) {
        page.family(name, help);
        for (const StreamStatus& stream : streams)
            for (std::size_t i = 0; i < stream.outputs.size(); ++i)
                page.sample(fmt::format("{},output=\"{}\"", stream_label(stream), i),
                            stream.outputs[i].second.*field);
    };
    add("output_up", "Whether the output works.", &OutputStatus::working);
    add("output_frames_dropped_total", "Frames that slow readers or servers have lost.",
        &OutputStatus::dropped);
}

void add_results(Exposition& page, const Supervisor::Streams& streams) {
    page.family("result", "A scalar result of the stream's filters, for the latest frame.");
    for (const auto& [name, stream] : streams) {
        const std::optional<Frame> frame = stream->results()->state().frame;
        if (!frame || frame->properties.placeholder)
            continue;
        for (const Result& result : frame->side_data.results.all())
            if (result.is_scalar())
                page.sample(fmt::format("stream=\"{}\",result={}", name, json_text(result.name)),
                            metric_text(result.numbers.at(0)));
    }
}

void add_folders(Exposition& page, const std::vector<FolderStatus>& folders) {
    page.family("folder_files", "Files in a watched folder.");
    for (const FolderStatus& folder : folders)
        for (const auto& [state, count] :
             {std::pair{"waiting", folder.waiting}, {"done", folder.done}, {"failed", folder.failed}})
            page.sample(fmt::format("folder=\"{}\",state=\"{}\"", folder.name, state), count);
}

} // namespace

HttpResponse get_health(const Call& call) {
    return call.daemon.healthy() ? text_response("ok\n") : http_error(503, "the daemon has stalled");
}

HttpResponse get_metrics(const Call& call) {
    std::vector<StreamStatus> streams;
    const Supervisor::Streams visible = call.streams();
    for (const auto& [name, stream] : visible)
        streams.push_back(stream->status());
    Exposition page;
    add_streams(page, streams);
    add_stages(page, streams);
    add_outputs(page, streams);
    add_results(page, visible);
    add_folders(page, call.daemon.folders().status());
    return text_response(std::move(page.text), "text/plain; version=0.0.4");
}

} // namespace pixelmill::api
