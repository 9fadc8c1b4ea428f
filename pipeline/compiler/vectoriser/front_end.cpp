// Copies Clang's syntax tree into the vectoriser's.
#include "compiler/vectoriser/front_end.hpp"

#include "compiler/front_end/parsed_source.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

namespace pixelmill::vectoriser {
namespace {

using llvm::dyn_cast;
using llvm::isa;

class TreeCopier {
public:
    explicit TreeCopier(clang::ASTContext& context) : context_(context) {}

    SyntaxTree copy() && {
        for (const clang::Decl* declaration : context_.getTranslationUnitDecl()->decls())
            if (const auto* found = dyn_cast<clang::FunctionDecl>(declaration))
                function(*found);
        return std::move(tree_);
    }

private:
    using Kind = Expression::Kind;

    [[nodiscard]] int line_of(clang::SourceLocation location) const {
        const clang::SourceManager& sources = context_.getSourceManager();
        const clang::PresumedLoc place = sources.getPresumedLoc(location);
        const bool is_users =
            place.isValid() && !std::string_view(place.getFilename()).starts_with("prelude/");
        return is_users ? static_cast<int>(sources.getExpansionLineNumber(location)) : 0;
    }

    static void add_leaves(Type& whole, const Type& part, std::uint64_t offset) {
        if (part.kind == Type::Kind::unsupported)
            whole.kind = part.kind;
        for (const Leaf& leaf : part.leaves)
            whole.leaves.push_back({static_cast<int>(offset) + leaf.offset, leaf.type});
    }

    void describe_number(Type& result, const clang::Type& from) const {
        static const std::map<int, std::string> integers{{1, "char"}, {2, "short"}, {4, "int"}, {8, "long"}};
        result.is_signed = from.isSignedIntegerOrEnumerationType();
        if (from.isBooleanType()) {
            result.kind = Type::Kind::boolean;
        } else if (from.isIntegerType() && integers.contains(result.bytes)) {
            result.kind = Type::Kind::integer;
            result.name = (result.is_signed ? "" : "u") + integers.at(result.bytes);
        } else if (from.isRealFloatingType() && (result.bytes == 4 || result.bytes == 8)) {
            result.kind = Type::Kind::floating;
        }
        result.leaves = {{0, &result}};
    }

    void describe_sequence(Type& result, Type::Kind kind, clang::QualType element, std::uint64_t count) {
        result.kind = kind;
        result.element = type(element);
        for (std::uint64_t i = 0; i < count && result.element->bytes > 0; ++i)
            add_leaves(result, *result.element, i * result.element->bytes);
        if (result.element->kind == Type::Kind::unsupported)
            result.kind = Type::Kind::unsupported;
    }

    void describe_record(Type& result, const clang::RecordDecl& record) {
        result.kind = record.isUnion() ? Type::Kind::unsupported : Type::Kind::record;
        if (const clang::TypedefNameDecl* alias = record.getTypedefNameForAnonDecl())
            result.name = alias->getNameAsString();
        for (const clang::FieldDecl* field : record.fields())
            add_leaves(result, *type(field->getType()), context_.getFieldOffset(field) / 8);
    }

    const Type* type(clang::QualType qualified) {
        constexpr std::uint64_t most_bytes = 1 << 20;
        const clang::Type* from = qualified.getCanonicalType().getTypePtr();
        if (const auto known = types_.find(from); known != types_.end())
            return known->second;
        Type& result = *(types_[from] = &tree_.types.emplace_back());
        result.name = clang::QualType(from, 0).getAsString();
        if (from->isVoidType())
            result.kind = Type::Kind::nothing;
        if (from->isIncompleteType() || from->isFunctionType() || !from->isConstantSizeType() ||
            context_.getTypeSize(from) / 8 > most_bytes)
            return &result;

        result.bytes = static_cast<int>(context_.getTypeSize(from) / 8);
        if (from->isPointerType()) {
            result.kind = Type::Kind::pointer;
            result.leaves = {{0, &result}};
            result.element = type(from->getPointeeType());
        } else if (const auto* vector = dyn_cast<clang::ExtVectorType>(from)) {
            describe_sequence(result, Type::Kind::vector, vector->getElementType(), vector->getNumElements());
            result.name = result.element->name + std::to_string(vector->getNumElements());
        } else if (const auto* array = dyn_cast<clang::ConstantArrayType>(from)) {
            describe_sequence(result, Type::Kind::array, array->getElementType(),
                              array->getSize().getZExtValue());
        } else if (const clang::RecordDecl* record = from->getAsRecordDecl()) {
            describe_record(result, *record);
        } else {
            describe_number(result, *from);
        }
        return &result;
    }

    const Variable* variable(const clang::VarDecl& from) {
        if (const auto known = variables_.find(&from); known != variables_.end())
            return known->second;
        Variable& result = *(variables_[&from] = &tree_.variables.emplace_back());
        result.name = from.getNameAsString();
        result.type = type(from.getType());
        result.is_constant_memory = from.getType().getAddressSpace() == clang::LangAS::opencl_constant;
        if (const clang::Expr* initialiser = from.getAnyInitializer())
            result.initialiser = expression(initialiser);
        return &result;
    }

    /// Behind the image prelude, a sampler is an integer with a name of its own.
    static bool is_sampler(clang::QualType type) {
        const auto* alias = type->getAs<clang::TypedefType>();
        return alias && (alias->getDecl()->getName() == "pm_sampler" || is_sampler(alias->desugar()));
    }

    LaneArgument argument(const clang::ParmVarDecl& parameter) {
        using Space = LaneArgument::Space;
        const bool is_pointer = parameter.getType()->isPointerType();
        const clang::QualType held = is_pointer ? parameter.getType()->getPointeeType() : parameter.getType();
        const clang::LangAS space = held.getAddressSpace();
        return {.name = parameter.getNameAsString(),
                .type = is_sampler(held) ? "pm_sampler" : type(held)->name,
                .space = !is_pointer                               ? Space::value
                         : space == clang::LangAS::opencl_constant ? Space::constant
                         : space == clang::LangAS::opencl_local    ? Space::local
                                                                   : Space::global,
                .is_const = held.isConstQualified(),
                .is_volatile = held.isVolatileQualified()};
    }

    /// Later versions of Clang keep the attribute's numbers as expressions.
    template <typename Dimension>
    [[nodiscard]] std::size_t group_side(Dimension side) const {
        if constexpr (std::is_pointer_v<Dimension>)
            return side->EvaluateKnownConstInt(context_).getZExtValue();
        else
            return side;
    }

    /// Null for a function without a body, as the built-in ones are.
    const Function* function(const clang::FunctionDecl& declared) {
        const clang::FunctionDecl* from = declared.getDefinition();
        if (!from || !from->getBody())
            return nullptr;
        if (const auto known = functions_.find(from); known != functions_.end())
            return known->second;
        Function& result = *(functions_[from] = &tree_.functions.emplace_back());
        result.name = from->getNameAsString();
        result.result = type(from->getReturnType());
        result.line = line_of(from->getLocation());
        for (const clang::ParmVarDecl* parameter : from->parameters())
            result.parameters.push_back(variable(*parameter));
        result.body = statement(from->getBody());

        if (front_end::is_kernel(*from)) {
            LaneKernel& kernel = result.kernel.emplace();
            for (const clang::ParmVarDecl* parameter : from->parameters())
                kernel.arguments.push_back(argument(*parameter));
            if (const auto* group = from->getAttr<clang::ReqdWorkGroupSizeAttr>())
                kernel.required_group = {group_side(group->getXDim()), group_side(group->getYDim()),
                                         group_side(group->getZDim())};
        }
        return &result;
    }

    Expression node(Kind kind, const clang::Expr& from, const std::vector<const clang::Expr*>& operands = {},
                    std::string text = {}) {
        Expression result{.kind = kind,
                          .type = type(from.getType()),
                          .line = line_of(from.getExprLoc()),
                          .text = std::move(text)};
        for (const clang::Expr* operand : operands)
            result.operands.push_back(expression(operand));
        return result;
    }

    static Expression wrapped(Kind kind, const Type* type, Expression operand) {
        Expression result{.kind = kind, .type = type, .line = operand.line};
        result.operands.push_back(std::move(operand));
        return result;
    }

    Expression constant(const clang::Expr& from, std::uint64_t bits) {
        Expression result = node(Kind::constant, from);
        result.bits = bits;
        return result;
    }

    Expression cast(const clang::CastExpr& from) {
        const clang::Expr* operand = from.getSubExpr();
        switch (from.getCastKind()) {
        case clang::CK_LValueToRValue:
        case clang::CK_NoOp:
        case clang::CK_ToVoid:
            return expression(operand);
        case clang::CK_ArrayToPointerDecay:
            return node(Kind::address, from, {operand});
        case clang::CK_BitCast:
        case clang::CK_AddressSpaceConversion:
            return node(Kind::reinterpret, from, {operand});
        case clang::CK_BooleanToSignedIntegral: {
            Expression negated =
                wrapped(Kind::unary, type(from.getType()), node(Kind::convert, from, {operand}));
            negated.text = "-";
            return negated;
        }
        case clang::CK_IntegralCast:
        case clang::CK_IntegralToBoolean:
        case clang::CK_IntegralToFloating:
        case clang::CK_FloatingCast:
        case clang::CK_FloatingToBoolean:
        case clang::CK_FloatingToIntegral:
        case clang::CK_VectorSplat:
            return node(Kind::convert, from, {operand});
        default:
            return node(Kind::unsupported, from, {}, "a cast between a pointer and a number");
        }
    }

    Expression unary(const clang::UnaryOperator& from) {
        const clang::Expr* operand = from.getSubExpr();
        if (from.getOpcode() == clang::UO_Deref || from.getOpcode() == clang::UO_AddrOf)
            return node(from.getOpcode() == clang::UO_Deref ? Kind::dereference : Kind::address, from,
                        {operand});
        if (!from.isIncrementDecrementOp())
            return node(Kind::unary, from, {operand},
                        clang::UnaryOperator::getOpcodeStr(from.getOpcode()).str());

        Expression result = node(from.isPrefix() ? Kind::update : Kind::update_after, from, {operand},
                                 from.isIncrementOp() ? "+" : "-");
        result.operands.push_back({.kind = Kind::constant, .type = type(context_.IntTy), .bits = 1});
        result.computation = from.getType()->isBooleanType() ? type(context_.IntTy) : result.type;
        return result;
    }

    Expression binary(const clang::BinaryOperator& from) {
        const std::string symbol = from.getOpcodeStr().str();
        const auto* update = dyn_cast<clang::CompoundAssignOperator>(&from);
        if (!update)
            return node(symbol == "=" ? Kind::assign : Kind::binary, from, {from.getLHS(), from.getRHS()},
                        symbol);
        Expression result =
            node(Kind::update, from, {from.getLHS(), from.getRHS()}, symbol.substr(0, symbol.size() - 1));
        result.computation = type(update->getComputationResultType());
        return result;
    }

    Expression subscript(const clang::ArraySubscriptExpr& from) {
        if (from.getBase()->getType()->isVectorType())
            return node(Kind::component, from, {from.getBase(), from.getIdx()});
        Expression sum = node(Kind::binary, from, {from.getBase(), from.getIdx()}, "+");
        sum.type = sum.operands[0].type;
        return wrapped(Kind::dereference, type(from.getType()), std::move(sum));
    }

    /// What stands before the `.` or the `->`.
    Expression object(const clang::Expr* base) {
        if (!base->getType()->isPointerType())
            return expression(base);
        return wrapped(Kind::dereference, type(base->getType()->getPointeeType()), expression(base));
    }

    Expression call(const clang::CallExpr& from) {
        const clang::FunctionDecl* callee = from.getDirectCallee();
        if (!callee)
            return node(Kind::unsupported, from, {}, "a call through a pointer");
        // INFINITY and HUGE_VAL are calls.
        if (llvm::APFloat number(0.0); callee->getBuiltinID() != 0 && from.getType()->isRealFloatingType() &&
                                       from.EvaluateAsFloat(number, context_))
            return constant(from, number.bitcastToAPInt().getZExtValue());
        Expression result =
            node(Kind::call, from, {from.arg_begin(), from.arg_end()}, callee->getNameAsString());
        result.function = function(*callee);
        return result;
    }

    Expression expression(const clang::Expr* written) {
        const clang::Expr& from = *written->IgnoreParens();
        if (const auto* it = dyn_cast<clang::FullExpr>(&from))
            return expression(it->getSubExpr());
        if (const auto* it = dyn_cast<clang::MaterializeTemporaryExpr>(&from))
            return expression(it->getSubExpr());
        if (const auto* it = dyn_cast<clang::CastExpr>(&from))
            return cast(*it);
        if (const auto* it = dyn_cast<clang::UnaryOperator>(&from))
            return unary(*it);
        if (const auto* it = dyn_cast<clang::BinaryOperator>(&from))
            return binary(*it);
        if (const auto* it = dyn_cast<clang::ArraySubscriptExpr>(&from))
            return subscript(*it);
        if (const auto* it = dyn_cast<clang::CallExpr>(&from))
            return call(*it);
        if (const auto* it = dyn_cast<clang::ConditionalOperator>(&from))
            return node(Kind::conditional, from, {it->getCond(), it->getTrueExpr(), it->getFalseExpr()});
        if (const auto* it = dyn_cast<clang::FloatingLiteral>(&from))
            return constant(from, it->getValue().bitcastToAPInt().getZExtValue());
        if (const auto* it = dyn_cast<clang::AsTypeExpr>(&from))
            return node(Kind::reinterpret, from, {it->getSrcExpr()});
        if (const auto* it = dyn_cast<clang::ConvertVectorExpr>(&from))
            return node(Kind::convert, from, {it->getSrcExpr()});
        if (const auto* it = dyn_cast<clang::CompoundLiteralExpr>(&from))
            return expression(it->getInitializer());
        if (const auto* it = dyn_cast<clang::InitListExpr>(&from))
            return node(Kind::list, from, {it->inits().begin(), it->inits().end()});
        if (isa<clang::ImplicitValueInitExpr>(from))
            return node(Kind::list, from);
        if (const auto* it = dyn_cast<clang::MemberExpr>(&from)) {
            Expression result = wrapped(Kind::member, type(from.getType()), object(it->getBase()));
            result.bits = context_.getFieldOffset(it->getMemberDecl()) / 8;
            return result;
        }
        if (const auto* it = dyn_cast<clang::ExtVectorElementExpr>(&from)) {
            Expression result = wrapped(Kind::swizzle, type(from.getType()), object(it->getBase()));
            llvm::SmallVector<std::uint32_t, 16> components;
            it->getEncodedElementAccess(components);
            result.components.assign(components.begin(), components.end());
            return result;
        }
        if (const auto* it = dyn_cast<clang::DeclRefExpr>(&from); it && isa<clang::VarDecl>(it->getDecl())) {
            Expression result = node(Kind::variable, from);
            result.variable = variable(*llvm::cast<clang::VarDecl>(it->getDecl()));
            return result;
        }
        if (clang::Expr::EvalResult whole; from.EvaluateAsInt(whole, context_))
            return constant(from, whole.Val.getInt().extOrTrunc(64).getZExtValue());
        return node(Kind::unsupported, from, {},
                    std::string("an expression of the kind ") + from.getStmtClassName());
    }

    Statement make(Statement::Kind kind, const clang::Stmt& from, const clang::Expr* operand = nullptr,
                   const std::vector<const clang::Stmt*>& body = {}) {
        Statement result{.kind = kind, .line = line_of(from.getBeginLoc())};
        if (operand)
            result.expression = expression(operand);
        for (const clang::Stmt* part : body)
            result.body.push_back(statement(part));
        return result;
    }

    Statement unsupported(const clang::Stmt& from, std::string what) {
        Statement result = make(Statement::Kind::expression, from);
        result.expression = {.type = type(context_.VoidTy), .line = result.line, .text = std::move(what)};
        return result;
    }

    /// Appends it to a sequence. A declaration of several variables becomes several statements.
    void append(Statement& sequence, const clang::Stmt* from) {
        const auto* declarations = llvm::dyn_cast_or_null<clang::DeclStmt>(from);
        if (!declarations)
            return sequence.body.push_back(statement(from));
        for (const clang::Decl* declaration : declarations->decls()) {
            const auto* declared = dyn_cast<clang::VarDecl>(declaration);
            if (declared && declared->getType().getAddressSpace() == clang::LangAS::opencl_local) {
                sequence.body.push_back(unsupported(*from, "__local memory"));
            } else if (declared) {
                sequence.body.push_back(make(Statement::Kind::declaration, *from));
                sequence.body.back().variable = variable(*declared);
            }
        }
    }

    Statement selection(const clang::SwitchStmt& from) {
        Statement result = make(Statement::Kind::selection, from, from.getCond());
        const auto* body = dyn_cast<clang::CompoundStmt>(from.getBody());
        if (!body)
            return unsupported(from, "a switch without braces");
        int labels_left = 0;
        for (const clang::SwitchCase* label = from.getSwitchCaseList(); label;
             label = label->getNextSwitchCase())
            ++labels_left;
        for (const clang::Stmt* part : body->body()) {
            for (; const auto* label = dyn_cast<clang::SwitchCase>(part);
                 part = label->getSubStmt(), --labels_left) {
                const auto* value = dyn_cast<clang::CaseStmt>(label);
                if (value && value->getRHS())
                    return unsupported(*label, "a range of cases");
                result.body.push_back(
                    make(Statement::Kind::case_label, *label, value ? value->getLHS() : nullptr));
            }
            append(result, part);
        }
        return labels_left == 0 ? result : unsupported(from, "a case label inside another statement");
    }

    Statement statement(const clang::Stmt* from) {
        using enum Statement::Kind;
        if (!from || isa<clang::NullStmt>(from))
            return {};
        if (const auto* it = dyn_cast<clang::Expr>(from))
            return make(expression, *from, it);
        if (const auto* it = dyn_cast<clang::AttributedStmt>(from))
            return statement(it->getSubStmt());
        if (const auto* it = dyn_cast<clang::IfStmt>(from))
            return make(branch, *from, it->getCond(), {it->getThen(), it->getElse()});
        if (const auto* it = dyn_cast<clang::WhileStmt>(from))
            return make(loop, *from, it->getCond(), {it->getBody(), nullptr});
        if (const auto* it = dyn_cast<clang::DoStmt>(from))
            return make(do_loop, *from, it->getCond(), {it->getBody(), nullptr});
        if (const auto* it = dyn_cast<clang::SwitchStmt>(from))
            return this->selection(*it);
        if (const auto* it = dyn_cast<clang::ReturnStmt>(from))
            return make(finish, *from, it->getRetValue());
        if (isa<clang::BreakStmt, clang::ContinueStmt>(from))
            return make(isa<clang::BreakStmt>(from) ? leave : next, *from);

        Statement result = make(sequence, *from);
        if (const auto* compound = dyn_cast<clang::CompoundStmt>(from)) {
            for (const clang::Stmt* part : compound->body())
                append(result, part);
        } else if (const auto* it = dyn_cast<clang::ForStmt>(from)) {
            append(result, it->getInit());
            result.body.push_back(make(loop, *from, it->getCond(), {it->getBody(), it->getInc()}));
        } else {
            return unsupported(*from,
                               isa<clang::GotoStmt, clang::LabelStmt>(from) ? "goto" : "this statement");
        }
        return result;
    }

    clang::ASTContext& context_;
    SyntaxTree tree_;
    std::map<const clang::Type*, Type*> types_;
    std::map<const clang::VarDecl*, Variable*> variables_;
    std::map<const clang::FunctionDecl*, Function*> functions_;
};

} // namespace

SyntaxTree parse(const std::string& source) {
    const front_end::ParsedSource parsed("", source);
    if (const auto errors = parsed.errors(); !errors.empty())
        throw Obstacle{"Clang finds an error in the file: " + errors.front().text};
    return TreeCopier(parsed.context()).copy();
}

} // namespace pixelmill::vectoriser
