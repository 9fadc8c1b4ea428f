#include "compiler/front_end/scalar_style.hpp"

#include <algorithm>

namespace pixelmill::front_end {
namespace {

/// Finds the integers that are `at.x` plus something else, which the code may pass to `load` on any number of
/// lanes. Any other use of such a column, and a `load` at anything else, counts on one lane.
class ColumnTracer {
public:
    explicit ColumnTracer(const ParsedSource& source) : source_(source) {}

    bool finds_other_use() && {
        // A variable is a column if it is ever given one, so the search is repeated until it finds no new
        // one.
        for (std::size_t known = 1; known != variables_.size();) {
            known = variables_.size();
            other_use_ = false;
            for (const clang::Decl* declaration : source_.declarations())
                if (declaration->hasBody())
                    require_plain(declaration->getBody());
        }
        return other_use_;
    }

private:
    void require_plain(const clang::Stmt* node) { other_use_ = is_column(node) || other_use_; }

    void assign(const clang::ValueDecl* variable, const clang::Expr* value) {
        if (!is_column(value))
            other_use_ |= variables_.contains(variable);
        else if (variable->getType()->isIntegerType())
            variables_.insert(variable);
        else
            other_use_ = true;
    }

    void visit_call(const clang::CallExpr& call) {
        const clang::FunctionDecl* callee =
            call.getDirectCallee() ? call.getDirectCallee()->getDefinition() : nullptr;
        for (unsigned i = 0; i < call.getNumArgs(); ++i) {
            if (callee && source_.is_in_code(callee->getLocation()) && i < callee->getNumParams())
                assign(callee->getParamDecl(i), call.getArg(i));
            else if (callee && (callee->getName() == "load" || callee->getName() == "load_luma") && i == 1)
                other_use_ = !is_column(call.getArg(i)) || other_use_;
            else
                require_plain(call.getArg(i));
        }
    }

    bool is_column(const clang::BinaryOperator& operation) {
        const bool left = is_column(operation.getLHS());
        const bool right = is_column(operation.getRHS());
        const clang::BinaryOperatorKind kind = operation.getOpcode();
        if (left && right && (operation.isComparisonOp() || kind == clang::BO_Sub))
            return false;
        if ((kind == clang::BO_Add && left != right) || (kind == clang::BO_Sub && !right))
            return left || right;
        other_use_ |= left || right;
        return false;
    }

    /// Also checks all that the node holds.
    bool is_column(const clang::Stmt* node) {
        if (const auto* expression = llvm::dyn_cast_or_null<clang::Expr>(node);
            expression && expression->getType()->isIntegerType())
            node = expression->IgnoreParenImpCasts();
        if (!node)
            return false;
        if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(node))
            return variables_.contains(name->getDecl());
        if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(node);
            member && member->getMemberDecl()->getName() == "x" &&
            !source_.is_in_code(member->getMemberDecl()->getLocation()))
            return true;
        if (const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(node))
            return is_column(*operation);

        if (const auto* call = llvm::dyn_cast<clang::CallExpr>(node)) {
            visit_call(*call);
        } else if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(node)) {
            for (const clang::Decl* declaration : declarations->decls())
                if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration))
                    assign(variable, variable->getInit());
        } else if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(node)) {
            const auto* step = llvm::dyn_cast_or_null<clang::UnaryOperator>(loop->getInc());
            for (const clang::Stmt* part : loop->children())
                if (part != step || (step && !llvm::isa<clang::DeclRefExpr>(step->getSubExpr())))
                    require_plain(part);
        } else {
            for (const clang::Stmt* child : node->children())
                require_plain(child);
        }
        return false;
    }

    const ParsedSource& source_;
    std::set<const clang::ValueDecl*> variables_; ///< Those that hold columns, parameters too.
    bool other_use_ = false;
};

} // namespace

bool counts_on_one_column(const ParsedSource& source, const SourceScan& scan) {
    // Whoever uses these knows that there may be several lanes.
    const auto is_used = [&](const char* name) {
        return scan.words.contains(name) || scan.tested.contains(name);
    };
    return std::ranges::none_of(std::initializer_list<const char*>{"LANES", "LANE_OFFSETS", "read_ints",
                                                                   "read_floats", "fetch_in_row"},
                                is_used) &&
           ColumnTracer(source).finds_other_use();
}

} // namespace pixelmill::front_end
