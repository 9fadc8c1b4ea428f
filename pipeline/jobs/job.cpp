#include "jobs/job.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, number, count)

namespace {

/// Calls `visit(group, name, field)` for each field of the job's JSON. The group "result" is for those
/// that change what the output holds; only they enter the fingerprint.
void visit_fields(auto& job, const auto& visit) {
    visit("files", "input", job.input.location);
    visit("files", "output", job.output.location);
    visit("files", "results", job.results.location);
    visit("files", "results_format", job.results.format);

    visit("result", "input_format", job.input.format);
    visit("result", "input_options", job.input.options);
    visit("result", "start", job.input.start);
    visit("result", "duration", job.input.duration);
    visit("result", "fps", job.fps);
    visit("result", "format", job.output.format);
    visit("result", "codec", job.output.codec);
    visit("result", "encoder_options", job.output.encoder_options);
    visit("result", "audio", job.output.audio);

    visit("run", "self_contained", job.input.self_contained);
    visit("run", "decoder", job.input.decoding);
    visit("run", "literal", job.output.literal);
    visit("run", "overwrite", job.output.overwrite);
    visit("run", "overwrite_results", job.results.overwrite);
    visit("run", "input_may_grow", job.input_may_grow);
    visit("run", "jobs", job.jobs);
    visit("run", "shard", job.shard);
    visit("run", "device", job.device.device);
    visit("run", "storage", job.device.storage);
    visit("run", "timed", job.device.timed);
}

nlohmann::json field_to_json(const auto& field) {
    return field;
}

nlohmann::json field_to_json(Time time) {
    return time.count();
}

template <typename Value>
nlohmann::json field_to_json(const std::optional<Value>& field) {
    return field ? field_to_json(*field) : nlohmann::json();
}

void field_from_json(const nlohmann::json& json, auto& field) {
    json.get_to(field);
}

void field_from_json(const nlohmann::json& json, Time& time) {
    time = Time(json.get<Time::rep>());
}

template <typename Value>
void field_from_json(const nlohmann::json& json, std::optional<Value>& field) {
    field_from_json(json, field.emplace());
}

} // namespace

void to_json(nlohmann::json& json, const Job& job) {
    static const Job default_job;
    nlohmann::json defaults;
    visit_fields(default_job, [&](const char*, const char* name, const auto& field) {
        defaults[name] = field_to_json(field);
    });
    json = {{"filters", nlohmann::json::array()}};
    visit_fields(job, [&](const char* group, const char* name, const auto& field) {
        if (nlohmann::json value = field_to_json(field); value != defaults[name])
            json[group][name] = std::move(value);
    });
    for (const Filter& filter : job.chain)
        json["filters"].push_back({{"text", filter.text()}, {"folder", filter.folder().native()}});
}

void from_json(const nlohmann::json& json, Job& job) {
    job = {};
    visit_fields(job, [&](const char* group, const char* name, auto& field) {
        if (json.contains(group) && json[group].contains(name))
            field_from_json(json[group][name], field);
    });
    for (const nlohmann::json& filter : json.at("filters"))
        job.chain.push_back(
            Filter::parse(filter.at("text").get<std::string>(), filter.at("folder").get<std::string>()));
}

} // namespace pixelmill
