#include "cli/commands/filters.hpp"

#include "core/json.hpp"
#include "filter/parse/catalogue.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace pixelmill {
namespace {

void print_filter_list() {
    for (const std::string& name : built_in_filters()) {
        const std::string description = FilterFile::find(name)->description;
        fmt::print("{:<12} {}\n", name,
                   description.substr(0, std::min(description.find(". "), description.size()) + 1));
    }
    fmt::print("\n`pixelmill filters NAME` shows a filter's parameters. NAME may also be a .cl file.\n");
}

void print_filter(const std::string& name, const FilterFile& file) {
    fmt::print("{}{}{}\n", name, file.description.empty() ? "" : ": ", file.description);
    for (const Parameter& parameter : file.parameters) {
        std::vector<std::string> facts{parameter.type};
        if (parameter.range)
            facts.push_back(fmt::format("{} to {}", parameter.range->low, parameter.range->high));
        const auto& value = parameter.default_value;
        facts.push_back(!value ? "required" : value->empty() ? "optional" : "default " + *value);
        fmt::print("\n  {} ({})\n      {}", parameter.name, fmt::join(facts, ", "), parameter.help);
    }
    if (!file.parameters.empty())
        fmt::print("\n");
    if (!file.example.empty())
        fmt::print("\nExample: -f \"{}\"\n", file.example);
}

} // namespace

Command add_filters_command(CLI::App& app) {
    CLI::App* parser = app.add_subcommand("filters", "List the built-in filters, or describe one");
    const CLI::Option* name = parser->add_option("NAME", "A built-in filter or a .cl file");
    const CLI::Option* json = parser->add_flag("--json")->description("Print JSON");
    return {parser, [name, json] {
                const auto file = *name ? FilterFile::find(name->as<std::string>()) : nullptr;
                if (*json)
                    fmt::print("{}\n", json_text(file ? describe_filter(name->as<std::string>(), *file)
                                                      : describe_built_in_filters(),
                                                 2));
                else if (file)
                    print_filter(name->as<std::string>(), *file);
                else
                    print_filter_list();
                return 0;
            }};
}

} // namespace pixelmill
