#include "compiler/front_end/loop_unrolling.hpp"

namespace pixelmill::front_end {
namespace {

const clang::Decl* variable_named_by(const clang::Expr* expression) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts());
    return name ? name->getDecl() : nullptr;
}

/// The value that a loop's first clause gives to its counter, or null.
const clang::Expr* first_value(const clang::Stmt* clause, const clang::Decl* counter) {
    if (const auto* assignment = llvm::dyn_cast_or_null<clang::BinaryOperator>(clause))
        return assignment->getOpcode() == clang::BO_Assign &&
                       variable_named_by(assignment->getLHS()) == counter
                   ? assignment->getRHS()
                   : nullptr;
    const auto* declaration = llvm::dyn_cast_or_null<clang::DeclStmt>(clause);
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(counter);
    return declaration && variable && llvm::is_contained(declaration->decls(), counter) ? variable->getInit()
                                                                                        : nullptr;
}

/// Estimates the size of code in nodes of its tree. A wrong estimate or count costs only speed.
class Unroller {
public:
    explicit Unroller(const ParsedSource& source) : source_(source) {
        for (const clang::Decl* declaration : source.declarations())
            if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
                function && function->doesThisDeclarationHaveABody())
                sizes_[function->getCanonicalDecl()] = size_of(function->getBody());
    }

    std::set<Edit> edits;

private:
    static constexpr double most_rounds = 32;
    static constexpr double call_size = 6;
    static constexpr double largest = 2500; ///< A second or two for the driver.

    /// 0 unless the loop counts up by one between constants.
    [[nodiscard]] double rounds_of(const clang::ForStmt& loop) const {
        const auto* test = llvm::dyn_cast_or_null<clang::BinaryOperator>(loop.getCond());
        const auto* step = llvm::dyn_cast_or_null<clang::UnaryOperator>(loop.getInc());
        if (!test || !step || !step->isIncrementOp() ||
            (test->getOpcode() != clang::BO_LT && test->getOpcode() != clang::BO_LE))
            return 0;
        const clang::Decl* counter = variable_named_by(step->getSubExpr());
        if (!counter || variable_named_by(test->getLHS()) != counter)
            return 0;
        const auto first = source_.constant(first_value(loop.getInit(), counter));
        const auto bound = source_.constant(test->getRHS());
        if (!first || !bound)
            return 0;
        return static_cast<double>(*bound) - static_cast<double>(*first) +
               (test->getOpcode() == clang::BO_LE ? 1 : 0);
    }

    double size_of_loop(const clang::ForStmt& loop) {
        const double round = size_of(loop.getBody());
        const double rounds = rounds_of(loop);
        if (rounds < 2 || rounds > most_rounds || rounds * round > largest || loop.getForLoc().isMacroID())
            return round;
        const Position start = source_.position(loop.getForLoc());
        edits.insert({start, start, "_Pragma(\"unroll " + std::to_string(static_cast<int>(rounds)) + "\") "});
        return rounds * round;
    }

    double size_of(const clang::Stmt* node) {
        if (!node)
            return 0;
        if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(node))
            return size_of_loop(*loop);
        double size = llvm::isa<clang::ImplicitCastExpr, clang::ParenExpr>(node) ? 0 : 1;
        if (const auto* call = llvm::dyn_cast<clang::CallExpr>(node); call && call->getDirectCallee())
            size += call_size + sizes_[call->getDirectCallee()->getCanonicalDecl()];
        for (const clang::Stmt* child : node->children())
            size += size_of(child);
        return size;
    }

    const ParsedSource& source_;
    std::map<const clang::FunctionDecl*, double> sizes_;
};

} // namespace

std::set<Edit> unroll_small_loops(const ParsedSource& source) {
    return Unroller(source).edits;
}

} // namespace pixelmill::front_end
