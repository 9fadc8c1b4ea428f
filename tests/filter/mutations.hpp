#pragma once

#include "core/error.hpp"
#include "tests/support/test.hpp"

#include <cstdlib>
#include <functional>
#include <random>

namespace pixelmill::test {

inline std::string mutated(std::string text, std::mt19937& random) {
    static const std::vector<std::string> pieces{
        "'", "\"", "\\", "\n", " ", ",",   ";",     "=",    "[",           "]",
        "(", ")",  "{",  "}",  "#", "//!", "/*",    "-",    "|",           "*",
        "0", ".",  "e9", "\t", "/", "nan", "1e999", "\xff", "99999999999", {'\0'}};
    for (auto edits = random() % 4 + 1; edits > 0; --edits) {
        const std::size_t at = random() % (text.size() + 1);
        const auto kind = random() % 4;
        if (kind == 0)
            text.erase(at, random() % 8 + 1);
        else if (kind == 1)
            text.insert(at, text.substr(random() % (text.size() + 1), random() % 24));
        else
            text.insert(at, pieces[random() % pieces.size()]);
    }
    return text;
}

/// For damaged copies of the samples, `holds` must return true or throw UsageError, and both must happen.
/// PIXELMILL_FUZZ_ROUNDS makes it go on for longer.
inline void for_mutations(const std::vector<std::string>& samples,
                          const std::function<bool(const std::string&)>& holds, long times_fewer = 1) {
    const char* context = std::getenv("PIXELMILL_FUZZ_ROUNDS");
    const long rounds = (context ? std::stol(context) : 3000) / times_fewer;
    std::mt19937 random(1);
    long refused = 0;
    for (long round = 0; round < rounds; ++round) {
        const std::string text = mutated(samples[round % samples.size()], random);
        try {
            if (!holds(text))
                FAIL("wrong for: " << text);
        } catch (const UsageError&) {
            ++refused;
        } catch (const std::exception& error) {
            FAIL(error.what() << ", for: " << text);
        }
    }
    CHECK(refused > 0);
    CHECK(refused < rounds);
}

} // namespace pixelmill::test
