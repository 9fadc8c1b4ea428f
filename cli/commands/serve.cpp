#include "cli/commands/serve.hpp"

#include "daemon/supervisor/builder.hpp"
#include "daemon/supervisor/serve.hpp"

#include <iostream>

namespace pixelmill {

Command add_serve_command(CLI::App& app) {
    const auto options = std::make_shared<ServeOptions>();
    CLI::App* parser = app.add_subcommand("serve", "Run live streams and watched folders as a daemon");
    CLI::Option* config = parser
                              ->add_option("-c,--config", options->config,
                                           "The TOML config; without one, a test pattern is served")
                              ->type_name("FILE");
    const CLI::Option* check =
        parser->add_flag("--check")->description("Read the config, try its kernels, and exit")->needs(config);
    parser->add_option("--only", options->only, "Run only these streams and folders of the config")
        ->delimiter(',')
        ->type_name("NAME,...")
        ->needs(config);
    parser->add_option("--control", options->control, "Instead of the config's control")->type_name("SOCKET");
    parser->add_option("--state-dir", options->state_dir, "Instead of the config's state_dir")
        ->type_name("FOLDER");
    parser->add_option("--http", options->http, "Instead of the config's http.listen")->type_name("ADDRESS");
    return {parser, [options, check] {
                if (check->empty()) {
                    serve(*options);
                } else {
                    check_config(*options);
                    std::cout << options->config << " is valid\n";
                }
                return 0;
            }};
}

Command add_build_command(CLI::App& app) {
    CLI::App* parser = app.add_subcommand("build")->group("");
    const CLI::Option* device = parser->add_option("DEVICE")->required();
    const CLI::Option* source = parser->add_option("SOURCE")->required();
    return {parser, [device, source] {
                build_program(device->as<std::string>(), source->as<std::string>());
                return 0;
            }};
}

} // namespace pixelmill
