#include "cli/commands/ctl.hpp"

#include "cli/client/client.hpp"
#include "cli/commands/pairs_option.hpp"

#include <iostream>

namespace pixelmill {
namespace {

/// The subcommands of `ctl`. The parser fills in the members.
class Ctl {
public:
    explicit Ctl(CLI::App& parser) : parser_(parser) {
        parser.require_subcommand(1)->fallthrough();
        parser.add_option("--control", socket_, "The daemon's control socket")->type_name("SOCKET");
        declare_status();
        declare_set();
        declare_add();
        on_stream("remove", "Remove a stream", [this](const Client& client) { client.remove(name_); });
        on_stream("restart", "Open a stream's input again, or enable a disabled stream",
                  [this](const Client& client) { client.restart(name_); });
        on_stream("revert", "Go back to a stream's table in the config",
                  [this](const Client& client) { client.revert(name_); });
        declare("reload", "Read the config and the kernels again", &Client::reload);
        declare_snapshot();
    }

    void run() const { actions_.at(parser_.get_subcommands().front())(Client(socket_)); }

private:
    using Action = std::function<void(const Client&)>;

    CLI::App& declare(const std::string& name, const std::string& help, Action action) {
        CLI::App* command = parser_.add_subcommand(name, help);
        actions_[command] = std::move(action);
        return *command;
    }

    CLI::App& on_stream(const std::string& name, const std::string& help, Action action) {
        CLI::App& command = declare(name, help, std::move(action));
        command.add_option("STREAM", name_, "The stream's name")->required();
        return command;
    }

    void declare_status() {
        CLI::App& command = declare("status", "Show the streams and folders", [this](const Client& client) {
            std::cout << client.status(name_, json_);
        });
        command.add_option("STREAM", name_, "Show this one in full");
        command.add_flag("--json", json_, "As the API gives it");
    }

    void declare_set() {
        CLI::App& command = on_stream("set", "Change a filter's parameters", [this](const Client& client) {
            client.set(name_, filter_, assignments_);
        });
        command.add_option("FILTER", filter_, "Its name, or its place in the chain from 0")->required();
        command.add_option("VALUES", assignments_, "KEY=VALUE")->required();
    }

    void declare_add() {
        CLI::App& command = on_stream("add", "Add a stream", [this](const Client& client) {
            client.add(name_, new_stream(), replace_);
        });
        const auto repeated = [&](const char* name, std::vector<std::string>& values, const char* type,
                                  const char* help) {
            command.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
        };
        command.add_option("INPUT", stream_.input.location, "A URL, camera, file, test: or stream:NAME")
            ->required();
        repeated("-f,--filter", stream_.filters, "FILTER", "A filter; repeat it for a chain");
        repeated("--listen", targets_[OutputSettings::Kind::listen], "ADDRESS", "Serve it on a socket");
        repeated("--push", targets_[OutputSettings::Kind::push], "URL", "Send it to a server");
        repeated("--record", targets_[OutputSettings::Kind::record], "PATTERN",
                 "Record it, as in %Y%m%d-%H%M%S.mp4");
        command.add_option("--format", socket_output_.format, "For --listen: frames, nut, y4m or mpegts");
        command.add_option("--pixels", socket_output_.pixels, "For --listen: RGBA, BGR3, GREY or YU12");
        command.add_option("--fps", stream_.fps, "Drop frames beyond this rate");
        command.add_option("--username", stream_.input.username, "The camera's account");
        command.add_option("--password-file", stream_.input.password_file, "A file with its password");
        add_pairs_option(command, "--input-option", stream_.input.options,
                         "A demuxer or protocol option, such as ca_file=FILE");
        command.add_flag("--loop", stream_.input.loop, "Repeat a file");
        command.add_flag("--replace", replace_, "Replace a stream of this name");
    }

    void declare_snapshot() {
        CLI::App& command =
            on_stream("snapshot", "Save a stream's current picture",
                      [this](const Client& client) { client.snapshot(name_, file_, width_); });
        command.add_option("FILE,-o,--output", file_, "A .jpg or .png file, or -")->required();
        command.add_option("--width", width_, "Scale it down to this width");
    }

    [[nodiscard]] StreamSettings new_stream() const {
        StreamSettings stream = stream_;
        for (const auto& [kind, targets] : targets_) {
            for (const std::string& target : targets) {
                stream.outputs.push_back(kind == socket_output_.kind ? socket_output_
                                                                     : OutputSettings{.kind = kind});
                stream.outputs.back().target = target;
            }
        }
        return stream;
    }

    CLI::App& parser_;
    std::map<const CLI::App*, Action> actions_;
    std::string socket_;
    std::string name_;
    bool json_ = false;
    std::string filter_;
    std::vector<std::string> assignments_;
    StreamSettings stream_;
    OutputSettings socket_output_;
    std::map<OutputSettings::Kind, std::vector<std::string>> targets_;
    bool replace_ = false;
    std::string file_;
    std::optional<int> width_;
};

} // namespace

Command add_ctl_command(CLI::App& app) {
    CLI::App* parser = app.add_subcommand("ctl", "Look at a running daemon, and change it");
    return {parser, [ctl = std::make_shared<Ctl>(*parser)] {
                ctl->run();
                return 0;
            }};
}

} // namespace pixelmill
