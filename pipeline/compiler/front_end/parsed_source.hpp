// Clang's headers take long to compile, so few files include this one. They use only the parts of Clang's
// interface that have stayed the same since version 15.
#pragma once

#include "compiler/outline.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <functional>
#include <memory>
#include <optional>

namespace pixelmill::front_end {

/// OpenCL C 1.2, as Clang has parsed it for no real machine, so that the result is the same on all of them.
/// After an error, the tree holds what Clang could recover.
class ParsedSource {
public:
    /// `prelude` is empty or ends in a line end. Positions count from the start of `code`.
    ParsedSource(const std::string& prelude, const std::string& code);
    ParsedSource(const ParsedSource&) = delete;
    ParsedSource& operator=(const ParsedSource&) = delete;
    ~ParsedSource();

    [[nodiscard]] clang::ASTContext& context() const;
    /// The declarations at the file scope of `code`.
    [[nodiscard]] std::vector<const clang::Decl*> declarations() const;
    /// Whether it lies in `code`, or in a macro that is used there.
    [[nodiscard]] bool is_in_code(clang::SourceLocation location) const;
    /// For a place inside a macro, that of the macro's use.
    [[nodiscard]] Position position(clang::SourceLocation location) const;
    /// Nothing unless it is an integer whose value is known when compiling.
    [[nodiscard]] std::optional<std::int64_t> constant(const clang::Expr* expression) const;

    /// A name before a `(`, once macros are expanded.
    struct Call {
        Position position;
        std::string name;
        bool starts_with_zero = false; ///< Its first argument is 0.
    };
    /// Found without the tree, from which Clang drops a statement that it cannot make sense of.
    [[nodiscard]] std::vector<Call> calls() const;

    [[nodiscard]] std::vector<Outline::Message> errors() const;
    /// The innermost `{` that is still open at the end of the code.
    [[nodiscard]] std::optional<Position> unclosed_brace() const;

private:
    struct State;

    std::size_t prelude_bytes_;
    int prelude_lines_;
    std::unique_ptr<State> state_;
};

inline bool is_kernel(const clang::FunctionDecl& function) {
    return function.getFunctionType()->getCallConv() != clang::CC_SpirFunction;
}

/// Calls `visit` for a statement and for all statements and expressions in it, outer ones first.
void for_each_node(const clang::Stmt* node, const std::function<void(const clang::Stmt&)>& visit);

} // namespace pixelmill::front_end
