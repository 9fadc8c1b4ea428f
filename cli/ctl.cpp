#include "av/protocol_options.hpp"
#include "cli/commands.hpp"
#include "cli/status_text.hpp"
#include "config/stream_table.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/video_format.hpp"
#include "daemon/http/http.hpp"
#include "daemon/net/network.hpp"
#include "daemon/supervisor/loaded_stream.hpp"
#include "filter/parse/shell_words.hpp"

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <iostream>

namespace pixelmill {
namespace {

/// A reload may have many kernels to build and try.
constexpr Time answer_timeout = std::chrono::minutes(5);

/// That of the user's own daemon if there is one, or else that of the system's.
std::filesystem::path default_control_socket() {
    const std::filesystem::path own = default_runtime_folder() / "control.sock";
    const std::filesystem::path system = "/run/pixelmill";
    std::error_code absent;
    return exists(own, absent) || !exists(system, absent) ? own : system / "control.sock";
}

std::string route_of(const std::string& name) {
    require_name(name);
    return "/api/streams/" + name;
}

std::string body_of(const nlohmann::json& value) try {
    return value.dump();
} catch (const nlohmann::json::type_error&) {
    throw UsageError("the daemon takes only UTF-8 text");
}

void make_paths_absolute(StreamSettings& settings) {
    const std::filesystem::path here = std::filesystem::current_path();
    InputSettings& input = settings.input;
    if (std::error_code absent; exists(here / input.location, absent))
        input.location = here / input.location;
    if (!input.password_file.empty())
        input.password_file = here / input.password_file;
    input.options = with_tls_files_in(here, input.options);
    for (std::string& filter : settings.filters)
        filter = with_absolute_paths(filter, here);
    for (OutputSettings& output : settings.outputs) {
        if (output.kind == OutputSettings::Kind::listen)
            output.target = Address::parse(output.target, here).text();
        if (output.kind == OutputSettings::Kind::record)
            output.target = here / output.target;
    }
}

/// Returns the body of the answer. Throws UsageError if the daemon finds the request wrong, and otherwise
/// Error.
std::string ask_daemon(const std::filesystem::path& socket, const HttpRequest& request) {
    Descriptor connection;
    try {
        connection = connect_to({.path = socket});
    } catch (const Error& error) {
        if (access(socket.c_str(), W_OK) != 0 && errno == EACCES)
            throw Error("{}; the service answers root and members of the group pixelmill", error.what());
        throw Error("{}; is `pixelmill serve` running, and is this its --control socket?", error.what());
    }
    HttpResponse response = http_exchange(std::move(connection), request, answer_timeout);
    if (response.status < 300)
        return std::move(response.body);
    const auto body = nlohmann::json::parse(response.body, nullptr, false);
    const std::string message = body.is_object() ? body.value("error", response.body) : response.body;
    if (response.status == 400)
        throw UsageError("{}", message);
    throw Error("{}{}", message, response.status == 412 ? "; --replace replaces it" : "");
}

/// Whether a parameter of one of a stream's filters is a list of pictures, which the API takes one on each
/// line.
bool takes_several_pictures(const nlohmann::json& stream, std::size_t index, const std::string& key) {
    const nlohmann::json& chain = stream.at("chain");
    return index < chain.size() &&
           std::ranges::any_of(chain[index].at("parameters"), [&](const nlohmann::json& parameter) {
               return parameter.at("name") == key && parameter.at("type") == "picture[]";
           });
}

/// `stream` is the API's description of a stream, and `filter` is an index or a name.
std::size_t index_of_filter(const nlohmann::json& stream, const std::string& filter) {
    const auto texts = stream.at("filters").get<std::vector<std::string>>();
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < texts.size(); ++i) {
        std::string_view words = texts[i];
        const std::filesystem::path file = take_shell_word(words);
        if (filter == std::to_string(i) || filter == file || filter == file.filename() ||
            filter == file.stem())
            indices.push_back(i);
    }
    if (indices.size() != 1)
        throw UsageError("{0} has {1} filter '{2}'; `pixelmill ctl status {0}` shows their numbers",
                         stream.at("name").get<std::string>(), indices.empty() ? "no" : "more than one",
                         filter);
    return indices.front();
}

/// The subcommands of `ctl`, which use the API on the control socket. The parser fills in the members.
class Ctl {
public:
    explicit Ctl(CLI::App& parser) : parser_(parser) {
        parser.require_subcommand(1)->fallthrough();
        parser.add_option("--control", socket_, "The daemon's control socket")->type_name("SOCKET");
        declare_status();
        declare_set();
        declare_add();
        on_stream("remove", "Remove a stream", [this] { ask({"DELETE", route_of(name_)}); });
        on_stream("restart", "Open a stream's input again, or enable a disabled stream", [this] {
            ask({"POST", route_of(name_) + "/restart"});
        });
        on_stream("revert", "Go back to a stream's table in the config", [this] {
            ask({"POST", route_of(name_) + "/revert"});
        });
        declare("reload", "Read the config and the kernels again", [this] { ask({"POST", "/api/reload"}); });
        declare_snapshot();
        declare_events();
        declare_keys();
    }

    void run() const { actions_.at(parser_.get_subcommands().front())(); }

private:
    using Action = std::function<void()>;

    std::string ask(const HttpRequest& request) const {
        return ask_daemon(socket_.empty() ? default_control_socket() : std::filesystem::path(socket_),
                          request);
    }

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
        CLI::App& command = declare("status", "Show the streams and folders", [this] {
            const auto answer =
                nlohmann::json::parse(ask({"GET", name_.empty() ? "/api/status" : route_of(name_)}));
            std::cout << (json_           ? answer.dump(2) + "\n"
                          : name_.empty() ? daemon_as_text(answer)
                                          : stream_as_text(answer));
        });
        command.add_option("STREAM", name_, "Show this one in full");
        command.add_flag("--json", json_, "As the API gives it");
    }

    void declare_set() {
        CLI::App& command = on_stream("set", "Change a filter's parameters", [this] {
            const auto stream = nlohmann::json::parse(ask({"GET", route_of(name_)}));
            const std::size_t index = index_of_filter(stream, filter_);
            Options values;
            for (const std::string& assignment : assignments_) {
                const std::size_t sign = assignment.find('=');
                if (sign == 0 || sign == std::string::npos)
                    throw UsageError("'{}' is not KEY=VALUE", assignment);
                const std::string key = assignment.substr(0, sign);
                const bool adds = values.contains(key) && takes_several_pictures(stream, index, key);
                values[key] = (adds ? values[key] + '\n' : "") + assignment.substr(sign + 1);
            }
            ask({"PATCH", fmt::format("{}/filters/{}", route_of(name_), index), {}, body_of(values)});
        });
        command.add_option("FILTER", filter_, "Its name, or its place in the chain from 0")->required();
        command.add_option("VALUES", assignments_, "KEY=VALUE")->required();
    }

    void declare_add() {
        CLI::App& command = on_stream("add", "Add a stream", [this] {
            const HttpHeaders conditions = replace_ ? HttpHeaders{} : HttpHeaders{{"if-none-match", "*"}};
            ask({"PUT", route_of(name_), conditions, body_of(write_stream(new_stream()))});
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
        command.add_option("--format", socket_output_.format,
                           "For --listen: frames, shared, results, nut, y4m or mpegts");
        command.add_option("--pixels", socket_output_.pixels, "For --listen: RGBA, RGB3, BGR3, GREY or YU12");
        command.add_option("--fps", stream_.fps, "Drop frames beyond this rate");
        command.add_option("--username", stream_.input.username, "The camera's account");
        command.add_option("--password-file", stream_.input.password_file, "A file with its password");
        add_pairs_option(command, "--input-option", stream_.input.options,
                         "A demuxer or protocol option, such as ca_file=FILE");
        command.add_flag("--loop", stream_.input.loop, "Repeat a file");
        command.add_flag("--hidden", stream_.hidden, "Hide it from the viewing token");
        command.add_flag("--replace", replace_, "Replace a stream of this name");
    }

    void declare_snapshot() {
        CLI::App& command =
            on_stream("snapshot", "Save a stream's current picture", [this] { save_snapshot(); });
        command.add_option("FILE,-o,--output", file_, "A .jpg or .png file, or -")->required();
        command.add_option("--width", width_, "Scale it down to this width");
    }

    void declare_events() {
        CLI::App& command = declare("events", "List the stored events, the newest first", [this] {
            if (!name_.empty())
                require_name(name_);
            const auto events = nlohmann::json::parse(
                ask({"GET", fmt::format("/api/stored-events?stream={}&limit={}", name_, limit_)}));
            std::cout << (json_ ? events.dump(2) + "\n" : events_as_text(events));
        });
        command.add_option("STREAM", name_, "Only those of this stream");
        command.add_option("--limit", limit_, "At most this many")->capture_default_str();
        command.add_flag("--json", json_, "As the API gives them");
    }

    void declare_keys() {
        on_stream("keys", "List a stream's keys", [this] {
            const auto keys = nlohmann::json::parse(ask({"GET", route_of(name_) + "/keys"}));
            std::cout << (json_ ? keys.dump(2) + "\n" : keys_as_text(keys));
        }).add_flag("--json", json_, "As the API gives them");

        CLI::App& add = on_stream("add-key", "Make a key for one stream, and print it this once", [this] {
            const std::string body = body_of({{"name", key_name_}, {"scope", key_scope_}});
            const auto key = nlohmann::json::parse(ask({"POST", route_of(name_) + "/keys", {}, body}));
            std::cout << key.at("key").get<std::string>() << "\n";
        });
        add.add_option("NAME", key_name_, "A name for the key, such as who gets it")->required();
        add.add_option("--scope", key_scope_,
                       "pictures to watch the stream (the default), or boxes to post its boxes");

        on_stream("revoke-key", "Revoke a key, and end its connections",
                  [this] {
                      require_name(key_name_);
                      ask({"DELETE", route_of(name_) + "/keys/" + key_name_});
                  })
            .add_option("NAME", key_name_, "The key's name")
            ->required();
    }

    void save_snapshot() const {
        const std::string extension =
            file_ == "-" ? ".jpg" : lower_case(std::filesystem::path(file_).extension().native());
        if (extension != ".png" && extension != ".jpg" && extension != ".jpeg")
            throw UsageError("a snapshot's name ends in .jpg or .png");
        const std::string picture =
            ask({"GET", fmt::format("{}/snapshot.{}?width={}", route_of(name_),
                                    extension == ".png" ? "png" : "jpg", width_.value_or(max_frame_side))});
        if (file_ == "-")
            std::cout << picture;
        else
            write_file(file_, picture);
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
        make_paths_absolute(stream);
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
    int limit_ = 20;
    std::string key_name_;
    std::string key_scope_ = "pictures";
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
