#include "compiler/front_end/source_scan.hpp"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>

namespace pixelmill::front_end {

SourceScan::SourceScan(const std::string& code) {
    clang::LangOptions language;
    language.LineComment = true;
    clang::Lexer lexer({}, language, code.data(), code.data(), code.data() + code.size());

    bool in_directive = false;
    std::string keyword; // Of the directive.
    int column = 0;      // How many tokens of the line came before this one.
    clang::Token token{};
    for (lexer.LexFromRawLexer(token); token.isNot(clang::tok::eof); lexer.LexFromRawLexer(token), ++column) {
        if (token.isAtStartOfLine()) {
            in_directive = token.is(clang::tok::hash);
            keyword.clear();
            column = 0;
        }
        if (token.isNot(clang::tok::raw_identifier))
            continue;
        std::string word = token.getRawIdentifier().str();
        if (in_directive && column == 1)
            keyword = std::move(word);
        else if (keyword.starts_with("if") || keyword.starts_with("elif"))
            tested.insert(std::move(word));
        else if (keyword == "define" && column == 2)
            defined.insert(std::move(word));
        else if (keyword == "define" || !in_directive)
            words.insert(std::move(word));
    }
}

} // namespace pixelmill::front_end
