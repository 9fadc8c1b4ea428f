// The commands `devices` and `filters`.
#include "cli/commands.hpp"
#include "compute/driver_advice.hpp"
#include "core/json.hpp"
#include "filter/parse/catalogue.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

nlohmann::json device_json(const DeviceInfo& device, std::size_t number, bool is_default) {
    return {{"number", number},
            {"default", is_default},
            {"usable", device.usable()},
            {"name", device.name},
            {"type", device.type_name()},
            {"platform", device.platform},
            {"driver", device.driver},
            {"compute_units", device.compute_units},
            {"memory_bytes", device.memory_bytes},
            {"max_buffer_bytes", device.max_buffer_bytes},
            {"local_memory_bytes", device.local_memory_bytes},
            {"max_work_group", device.max_work_group},
            {"max_work_items", device.max_work_items},
            {"images", device.images},
            {"max_image", {device.max_image.width, device.max_image.height}}};
}

void print_device(const DeviceInfo& device, std::size_t number, bool is_default) {
    fmt::print("{}: {} ({}){}\n", number, device.name, device.type_name(), is_default ? ", the default" : "");
    fmt::print("   platform     {}, driver {}\n", device.platform, device.driver);
    if (!device.usable())
        fmt::print("   not usable   {}\n", device.why_unusable);
    fmt::print("   images       {}\n",
               device.images ? fmt::format("up to {}x{}", device.max_image.width, device.max_image.height)
                             : "none");
    fmt::print("   work-groups  up to {} items, within {}, on {} compute units\n", device.max_work_group,
               fmt::join(device.max_work_items, "x"), device.compute_units);
    fmt::print("   memory       {} MiB, {} MiB in one buffer, {} KiB local\n", device.memory_bytes >> 20,
               device.max_buffer_bytes >> 20, device.local_memory_bytes >> 10);
}

int show_devices(bool as_json) {
    const std::vector<DeviceInfo> devices = list_devices();
    if (as_json && devices.empty())
        fmt::print("[]\n");
    const std::size_t chosen = choose_device(devices, "auto"); // With none, this throws and says why.

    auto list = nlohmann::json::array();
    for (std::size_t number = 0; number < devices.size(); ++number) {
        if (as_json)
            list.push_back(device_json(devices[number], number, number == chosen));
        else
            print_device(devices[number], number, number == chosen);
    }
    if (as_json)
        fmt::print("{}\n", list.dump(2));
    for (const std::string& advice : driver_advice(devices))
        spdlog::warn("{}", advice);
    return 0;
}

void print_filter_list() {
    for (const std::string& name : built_in_filters()) {
        const std::string description = FilterFile::find(name)->description;
        fmt::print("{:<12} {}\n", name,
                   description.substr(0, std::min(description.find(". "), description.size()) + 1));
    }
    fmt::print(
        "\n`pixelmill filters NAME` shows a filter's parameters. NAME may also be a .cl file or a shader.\n");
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
    for (const NamedBuffer& buffer : file.buffers)
        if (buffer.kind == NamedBuffer::Kind::result)
            fmt::print("\n  result {} ({})\n      {}", buffer.name, buffer.type, buffer.help);
    if (!file.parameters.empty() || !file.buffers.empty())
        fmt::print("\n");
    if (!file.example.empty())
        fmt::print("\nExample: -f \"{}\"\n", file.example);
}

} // namespace

Command add_devices_command(CLI::App& app) {
    CLI::App* parser = app.add_subcommand("devices", "List the OpenCL devices");
    const CLI::Option* json = parser->add_flag("--json")->description("Print JSON");
    return {parser, [json] { return show_devices(json->count() > 0); }};
}

Command add_filters_command(CLI::App& app) {
    CLI::App* parser = app.add_subcommand("filters", "List the built-in filters, or describe one");
    const CLI::Option* name = parser->add_option("NAME", "A built-in filter, a .cl file or a shader");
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
