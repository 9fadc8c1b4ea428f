#include "core/embedded_picture.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

TEST_CASE("pictures are noticed in metadata, and behind a mask so is all that is not short text") {
    const std::string line(40, 'A');
    const auto [bytes, always, behind_mask] = GENERATE_COPY(table<std::string, bool, bool>({
        {"The yard, from the north.\nCaf\xC3\xA9", false, false},
        {line, false, false},
        {"x\xFF\xD8\xFF", true, true},
        {"\x89PNG", true, true},
        {"data:image/gif;base64,R0lG", true, true},
        {line + ' ' + line, true, true},
        {std::string(80, '_'), true, true},
        {line + "\\x01/+AA", false, true},
        {"a\x01", false, true},
        {std::string(2049, ' '), false, true},
    }));
    INFO(bytes);
    CHECK(may_hold_picture(bytes, false) == always);
    CHECK(may_hold_picture(bytes, true) == behind_mask);
}

} // namespace pixelmill::test
