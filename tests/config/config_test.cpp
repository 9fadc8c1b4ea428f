#include "config/address.hpp"
#include "config/config_file.hpp"
#include "config/stream_table.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <nlohmann/json.hpp>

#include <cstdlib>

namespace pixelmill::test {
namespace {

Settings config_from(std::string_view text) {
    const Scratch scratch;
    return load_config(scratch.write("c.toml", text));
}

std::string example_config() {
    return read_text_file(PIXELMILL_SOURCE_DIR "/config/pixelmill.toml", 1 << 20);
}

constexpr std::string_view full_stream = R"([streams.door]
input = "rtsp://camera/main"
input_options = { buffer_size = 65536, "odd key" = "a \"b\"" }
username = "viewer"
password = 'p\w'
transport = "udp"
timeout_seconds = 2.5
fps = 5
filters = ["text text='Tür 1'", "invert"]
outputs = [{ listen = ":9000", pixels = "GREY" }, { record = "%H.mp4", options = { crf = 20 }, keep_hours = 72 }]
)";

} // namespace

TEST_CASE("the defaults that the example config shows are the real ones") {
    setenv("RUNTIME_DIRECTORY", "/run/pixelmill", 1);
    setenv("STATE_DIRECTORY", "/var/lib/pixelmill", 1);
    const std::string example = example_config();
    std::string spelt_out;
    for (const std::string_view line : split(example, '\n'))
        spelt_out += fmt::format("{}\n", line.substr(line.size() > 1 && line[0] == '#' && line[1] != ' '));

    const Settings implied = config_from(example);
    const Settings stated = config_from(spelt_out);
    CHECK(stated.control == implied.control);
    CHECK(stated.state_dir == implied.state_dir);
    CHECK(stated.device.device == implied.device.device);
    CHECK(stated.device.storage == implied.device.storage);
    CHECK(stated.streams == implied.streams);
    CHECK_FALSE(implied.http);
    for (const std::string& key : stream_keys())
        CHECK_THAT(example, Contains(key + " = "));
}

TEST_CASE("a stream's table reads back from JSON and from TOML") {
    const StreamSettings stream = config_from(full_stream).streams.at("door");
    CHECK(stream.input.options.at("buffer_size") == "65536");
    const nlohmann::json json = write_stream(stream);
    CHECK(read_stream(Field(json)) == stream);
    CHECK(config_from(stream_as_toml("door", stream)).streams.at("door") == stream);
}

TEST_CASE("a config that Windows has saved reads the same") {
    std::string saved = "\xEF\xBB\xBF";
    for (const std::string_view line : split(full_stream, '\n'))
        saved += fmt::format("{} \r\n", line);
    CHECK(config_from(saved).streams == config_from(full_stream).streams);
}

TEST_CASE("a mistake is named with its line and key") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"contol = 'x'", "c.toml:1: contol: unknown key; did you mean 'control'?"},
        {"control = ':9000'", "c.toml:1: control: expected a socket file"},
        {"[http]\nlisten = ':1'", "c.toml:1: http: 'token_file' is missing"},
        {"[streams.a]\ninput = 'x'\nfps = '5'", "c.toml:3: streams.a.fps: expected a number, found text"},
        {"[streams.a]\ninput = 'stream:a'", "c.toml:2: streams.a.input: stream a reads its own frames"},
        {"[streams.'../a']\ninput = 'x'", "a name is 1 to 64"},
        {"[streams.a]\ninput = 'x'\noutputs = [\n{listen = ':1'},\n{listen = 'localhost:1'}]",
         "c.toml:5: streams.a.outputs[1]: stream a has the same target"},
        {"[streams.a]\ninput = 'x'\noutputs = [{record = 'one.mp4'}]", "with the time in it"},
        {"[streams.a]\ninput = 'x'\noutputs = [{record = '%H.mp4', before = 3}]",
         "only to an output that has when"},
        {"[streams.a]\ninput = 'x'\noutputs = [{listen = ':1', when = 'x'}]", "only to record and webhook"},
        {"[streams.a]\ninput = 'x'\noutputs = [{webhook = 'http://h'}]", "'when' is missing"},
        {"[streams.a]\ninput = 'x'\noutputs = [{webhook = 'file:///x', when = 'x'}]", "an http or https URL"},
        {"[streams.a]\ninput = 'x'\noutputs = [{webhook = 'http://h', when = 'a/#'}]", "a name is 1 to 64"},
        {"[mqtt]\nurl = 'broker:1883'", "c.toml:2: mqtt.url: expected mqtt://HOST"},
        {"[mqtt]\nurl = 'mqtt://me:secret@broker'", "give the rest as username, password and prefix"},
        {"[mqtt]\nurl = 'mqtt://broker'\nprefix = 'a/+'", "c.toml:3: mqtt.prefix: a prefix has at most"},
        {"[folders.a]\nwatch = 'out/in'\noutput = 'out'",
         "c.toml:3: folders.a.output: is the watched folder, or holds it"},
    }));
    CHECK_THROWS_WITH(config_from(text), Contains(message));
}

TEST_CASE("a syntax error does not quote a password") {
    CHECK_THROWS_WITH(config_from("[streams.a]\npassword = 'abc'Secret"),
                      Contains("c.toml:2") && !Contains("'S"));
}

TEST_CASE("an address without a host is loopback") {
    for (const char* text : {"9000", ":9000", "localhost:9000", "tcp://:9000"})
        CHECK(Address::parse(text).text() == "127.0.0.1:9000");
    CHECK(Address::parse("[::1]:80").host == "::1");
    CHECK(Address::parse("unix:a:1", "/run").text() == "/run/a:1");
    CHECK_THROWS_WITH(Address::parse(":70000"), Contains("needs a port"));
    CHECK_THROWS_WITH(Address::parse(std::string(200, 'x')), Contains("limit of 107"));
}

TEST_CASE("streams are ordered after those that they read") {
    const StreamsByName streams{
        {"a", {{"stream:c"}}}, {"b", {{"test:"}}}, {"c", {{"stream:d"}}}, {"d", {{"test:"}}}};
    CHECK(parents_first(streams) == std::vector<std::string>{"d", "c", "a", "b"});
}

} // namespace pixelmill::test
