#include "filter/parse/catalogue.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill {

NLOHMANN_JSON_SERIALIZE_ENUM(Parameter::Kind, {{Parameter::Kind::number, "number"},
                                               {Parameter::Kind::integer, "integer"},
                                               {Parameter::Kind::boolean, "boolean"},
                                               {Parameter::Kind::choice, "choice"},
                                               {Parameter::Kind::colour, "colour"},
                                               {Parameter::Kind::list, "list"},
                                               {Parameter::Kind::text, "text"},
                                               {Parameter::Kind::file, "file"}})

namespace {

nlohmann::json describe_parameter(const Parameter& parameter) {
    nlohmann::json json{{"name", parameter.name},
                        {"kind", parameter.kind},
                        {"type", parameter.type},
                        {"length", parameter.length},
                        {"help", parameter.help}};
    if (parameter.default_value)
        json["default"] = *parameter.default_value;
    if (parameter.range)
        json["range"] = {parameter.range->low, parameter.range->high};
    if (!parameter.choices.empty())
        json["choices"] = parameter.choices;
    return json;
}

} // namespace

nlohmann::json describe_filter(const std::string& name, const FilterFile& file) {
    auto parameters = nlohmann::json::array();
    std::ranges::transform(file.parameters, std::back_inserter(parameters), describe_parameter);
    auto results = nlohmann::json::array();
    for (const NamedBuffer& buffer : file.buffers)
        if (buffer.kind == NamedBuffer::Kind::result && !file.changes_timing) // Those serve the filter alone.
            results.push_back({{"name", buffer.name}, {"type", buffer.type}, {"help", buffer.help}});
    return {{"name", name},
            {"description", file.description},
            {"example", file.example},
            {"hides_areas", file.hides_areas},
            {"parameters", parameters},
            {"results", results}};
}

nlohmann::json describe_built_in_filters() {
    auto filters = nlohmann::json::array();
    for (const std::string& name : built_in_filters())
        filters.push_back(describe_filter(name, *FilterFile::find(name)));
    return filters;
}

} // namespace pixelmill
