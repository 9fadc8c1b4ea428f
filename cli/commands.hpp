// The subcommands, and the options that several of them have.
#pragma once

#include "compute/device_choice.hpp"
#include "core/text.hpp"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <functional>
#include <map>

namespace pixelmill {

/// A subcommand, after its options have been declared on the parser.
struct Command {
    CLI::App* parser = nullptr;
    std::function<int()> run; ///< Returns the exit status, or throws.
};

Command add_run_command(CLI::App& app);
Command add_preview_command(CLI::App& app);
Command add_serve_command(CLI::App& app);
Command add_ctl_command(CLI::App& app);
Command add_check_command(CLI::App& app);
Command add_filters_command(CLI::App& app);
Command add_devices_command(CLI::App& app);

// These are hidden from the help. The program runs them as its own child processes.
Command add_trial_command(CLI::App& app);  ///< Tries a user's kernel.
Command add_build_command(CLI::App& app);  ///< Builds an OpenCL program for the daemon.
Command add_worker_command(CLI::App& app); ///< Decodes and filters streams for the daemon.
Command add_job_command(CLI::App& app);    ///< Filters a file of a watched folder.

/// Declares an option that takes one of `names`, which are in the order of the enum's values.
template <typename Enum>
void add_enum_option(CLI::App& parser, const std::string& name, Enum& value,
                     const std::vector<std::string>& names, const std::string& help) {
    const auto store = [&value, names](const std::string& word) { value = named<Enum>(names, word); };
    parser.add_option_function<std::string>(name, store, help)
        ->check(CLI::IsMember(names))
        ->option_text(fmt::to_string(fmt::join(names, "|")));
}

/// Declares --device and --storage.
inline void add_device_options(CLI::App& parser, DeviceChoice& choice) {
    parser
        .add_option("--device", choice.device, "auto, gpu, cpu, or a number or name from `pixelmill devices`")
        ->type_name("DEVICE");
    add_enum_option(parser, "--storage", choice.storage, storage_names,
                    "Whether the device keeps pictures in OpenCL images or buffers");
}

/// Declares an option that takes KEY=VALUE, and may be repeated.
inline void add_pairs_option(CLI::App& parser, const std::string& name,
                             std::map<std::string, std::string>& pairs, const std::string& help) {
    const auto store = [name, &pairs](const std::vector<std::string>& words) {
        for (const std::string& word : words) {
            const std::size_t sign = word.find('=');
            if (sign == 0 || sign == std::string::npos)
                throw CLI::ValidationError(name, "expected KEY=VALUE"); // The word may be a secret.
            pairs[word.substr(0, sign)] = word.substr(sign + 1);
        }
    };
    parser.add_option_function<std::vector<std::string>>(name, store, help)
        ->allow_extra_args(false)
        ->option_text("KEY=VALUE");
}

} // namespace pixelmill
