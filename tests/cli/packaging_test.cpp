#include "core/files.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/test.hpp"

#include <regex>

namespace pixelmill::test {

TEST_CASE("the man page names every option", "[source]") {
    const std::string page = std::regex_replace(
        read_text_file(PIXELMILL_SOURCE_DIR "/packaging/pixelmill.1", 1 << 20), std::regex(R"(\\-)"), "-");
    const std::string help =
        pixelmill({GENERATE("run", "preview", "serve", "ctl", "check", "filters", "devices"), "--help"})
            .output;
    const std::regex option("--[a-z][a-z-]+");
    for (std::sregex_iterator match(help.begin(), help.end(), option), end; match != end; ++match) {
        INFO(match->str());
        CHECK(page.find(match->str()) != std::string::npos);
    }
}

TEST_CASE("Bash completes commands, options and filters", "[source]") {
    const std::string script = PIXELMILL_SOURCE_DIR "/packaging/completion.bash";
    const auto complete = [&](const std::string& words) {
        return run({"bash", "-c",
                    R"(source "$0"; COMP_WORDS=("$1" $2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _pixelmill "$1"; echo "${COMPREPLY[*]}")",
                    script, program(), words})
            .output;
    };
    CHECK(complete("se") == "serve\n");
    CHECK(complete("preview a.mp4 --co") == "--count\n");
    CHECK(complete("ctl sn") == "snapshot\n");
    CHECK(complete("run a.mp4 --over") == "--overwrite\n");
    CHECK(complete("run a.mp4 -f vig") == "vignette\n");
    CHECK(complete("run a.mp") == "\n");
}

} // namespace pixelmill::test
