#include "compiler/front_end/outline_reader.hpp"

#include <algorithm>

namespace pixelmill::front_end {
namespace {

using llvm::dyn_cast;
using llvm::isa;

std::string without_own_prefix(std::string text) {
    for (std::size_t at = 0; (at = text.find(own_prefix, at)) != std::string::npos;)
        text.erase(at, own_prefix.size());
    return text;
}

std::string name_of(const clang::NamedDecl& declaration) {
    return without_own_prefix(declaration.getNameAsString());
}

std::string canonical_name(clang::QualType type) {
    return type.getCanonicalType().getUnqualifiedType().getAsString();
}

class OutlineReader {
public:
    explicit OutlineReader(const ParsedSource& source)
        : source_(source),
          calls_(source.errors().empty() ? std::vector<ParsedSource::Call>() : source.calls()) {}

    Outline read() && {
        for (const clang::Decl* declaration : source_.declarations())
            add(*declaration);
        for (Outline::Function& function : outline_.functions) {
            for (const std::string& callee : reached_from(function.name)) {
                function.needs |= own_needs_[callee];
                outline_.may_hang_or_overrun |= callee == function.name;
            }
            outline_.file_needs |= function.needs;
        }
        // A macro renames each name in the short form, and must leave `p.r` alone beside a constant `r`.
        std::erase_if(outline_.names, [&](const std::string& name) {
            return members_.contains(name) && !outline_.function(name);
        });
        mark_uncalled_functions();
        for (const auto& [position, text] : source_.errors())
            outline_.errors.push_back({position, without_own_prefix(text)});
        return std::move(outline_);
    }

private:
    /// The typedefs of the prelude and of OpenCL, such as `lane` and `uchar4`, keep their names.
    [[nodiscard]] std::string type_name(clang::QualType type) const {
        if (const auto* alias = type->getAs<clang::TypedefType>()) {
            const clang::QualType behind = alias->desugar();
            const bool has_name =
                behind->getAs<clang::TypedefType>() || behind->isBuiltinType() || behind->isEnumeralType();
            return source_.is_in_code(alias->getDecl()->getLocation()) && has_name
                       ? type_name(behind)
                       : name_of(*alias->getDecl());
        }
        if (type->isBooleanType() || type->isEnumeralType())
            return type->isBooleanType() ? "bool" : "int";
        const std::string name = without_own_prefix(canonical_name(type));
        return type->isImageType() ? name.substr(name.find(' ') + 1) : Outline().plain_type(name);
    }

    [[nodiscard]] Argument argument(const clang::ParmVarDecl& parameter) const {
        using Space = Argument::Space;
        const clang::QualType type = parameter.getType();
        if (!type->isPointerType())
            return {.name = name_of(parameter),
                    .type = type_name(type),
                    .writable = type->isImageType() && canonical_name(type).starts_with("__write_only")};
        const clang::QualType held = type->getPointeeType();
        const Space space = held.getAddressSpace() == clang::LangAS::opencl_constant ? Space::constant
                            : held.getAddressSpace() == clang::LangAS::opencl_local  ? Space::local
                                                                                     : Space::global;
        return {.name = name_of(parameter),
                .type = type_name(held),
                .space = space,
                .writable = space != Space::constant && !held.isConstQualified(),
                .is_volatile = held.isVolatileQualified()};
    }

    void note_type(clang::QualType type, Outline::Needs& needs) {
        needs.images |= type->isImageType() || type->isSamplerT();
        needs.images_3d |= type->isImageType() && canonical_name(type).ends_with("image3d_t");
        outline_.may_hang_or_overrun |=
            type->isArrayType() || (type->isPointerType() && !type->isFunctionPointerType());
    }

    void note_call(const std::string& function, const std::string& callee, bool starts_with_zero) {
        static const std::set<std::string> with_dimension{"get_global_id", "get_global_size",
                                                          "get_local_id",  "get_local_size",
                                                          "get_group_id",  "get_num_groups"};
        static const std::set<std::string> of_groups{"get_local_id", "get_local_size", "get_group_id",
                                                     "barrier"};
        static const std::set<std::string> on_integers{"read_imageui", "read_imagei", "write_imageui",
                                                       "write_imagei"};
        callees_[function].insert(callee);
        Outline::Needs& needs = own_needs_[function];
        needs.second_dimension |= with_dimension.contains(callee) && !starts_with_zero;
        needs.work_groups |= of_groups.contains(callee);
        needs.integer_pixels |= on_integers.contains(callee);
        needs.prints |= callee == "printf";
    }

    void note_node(const clang::Stmt& node, const std::string& function) {
        outline_.may_hang_or_overrun |=
            isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::GotoStmt, clang::ArraySubscriptExpr>(
                node);
        if (const auto* expression = dyn_cast<clang::Expr>(&node))
            note_type(expression->getType(), own_needs_[function]);
        if (const auto* member = dyn_cast<clang::MemberExpr>(&node))
            members_.insert(name_of(*member->getMemberDecl()));
        if (const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(&node))
            members_.insert(swizzle->getAccessor().getName().str());
        if (const auto* call = dyn_cast<clang::CallExpr>(&node); call && call->getDirectCallee())
            note_call(function, name_of(*call->getDirectCallee()),
                      call->getNumArgs() == 1 && source_.constant(call->getArg(0)) == 0);
    }

    void add_function(const clang::FunctionDecl& from) {
        Outline::Function function{
            .name = name_of(from), .result = type_name(from.getReturnType()), .is_entry = is_kernel(from)};
        for (const clang::ParmVarDecl* parameter : from.parameters()) {
            function.signature.push_back(argument(*parameter));
            note_type(parameter->getType(), own_needs_[function.name]);
            outline_.may_hang_or_overrun |= function.signature.back().type == "Picture";
        }
        for_each_node(from.getBody(), [&](const clang::Stmt& node) { note_node(node, function.name); });
        // A statement that Clang has dropped may be right for a driver that has functions of its own.
        for (const ParsedSource::Call& call : calls_)
            if (from.getBody() && call.position > source_.position(from.getBody()->getBeginLoc()) &&
                call.position < source_.position(from.getBody()->getEndLoc()))
                note_call(function.name, without_own_prefix(call.name), call.starts_with_zero);
        function.needs = own_needs_[function.name];
        outline_.functions.push_back(std::move(function));
    }

    /// Drivers do not know an image argument behind a typedef, so that becomes a macro.
    void add_typedef(const clang::TypedefNameDecl& alias) {
        const clang::QualType type = alias.getUnderlyingType();
        if (type->isBuiltinType() || type->getAs<clang::TypedefType>())
            outline_.typedefs[name_of(alias)] = type_name(type);
        if (!type->isImageType() || alias.getLocation().isMacroID())
            return;
        outline_.file_needs.images = true;
        Position end = source_.position(alias.getLocation());
        end.column += static_cast<int>(alias.getName().size());
        outline_.image_edits.insert({source_.position(alias.getBeginLoc()), end, ""});
        outline_.image_edits.insert(
            {.text = "#define " + name_of(alias) + ' ' + canonical_name(type) + '\n'});
    }

    /// A sampler at file scope may go without an address space, but the integer that the prelude makes of it
    /// may not.
    void add_variable(const clang::VarDecl& variable) {
        note_type(variable.getType(), outline_.file_needs);
        if (variable.getType()->isSamplerT() &&
            variable.getType().getAddressSpace() != clang::LangAS::opencl_constant) {
            const Position start = source_.position(variable.getBeginLoc());
            outline_.image_edits.insert({start, start, "__constant "});
        }
    }

    void add(const clang::Decl& declaration) {
        if (const auto* named = dyn_cast<clang::NamedDecl>(&declaration); named && named->getIdentifier())
            outline_.names.insert(name_of(*named));
        if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
            function && function->doesThisDeclarationHaveABody())
            add_function(*function);
        else if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(&declaration))
            add_typedef(*alias);
        else if (const auto* variable = dyn_cast<clang::VarDecl>(&declaration))
            add_variable(*variable);
        else if (const auto* enumeration = dyn_cast<clang::EnumDecl>(&declaration))
            for (const clang::EnumConstantDecl* constant : enumeration->enumerators())
                outline_.names.insert(name_of(*constant));
    }

    /// It holds the function itself only if that calls itself.
    std::set<std::string> reached_from(const std::string& function) {
        std::set<std::string> reached;
        for (std::vector open{function}; !open.empty();) {
            const std::set<std::string>& callees = callees_[open.back()];
            open.pop_back();
            for (const std::string& callee : callees)
                if (reached.insert(callee).second)
                    open.push_back(callee);
        }
        return reached;
    }

    void mark_uncalled_functions() {
        if (std::ranges::any_of(outline_.functions, &Outline::Function::is_entry))
            return;
        std::set<std::string> called;
        for (const auto& [caller, callees] : callees_)
            called.insert(callees.begin(), callees.end());
        for (Outline::Function& function : outline_.functions)
            function.is_entry = !called.contains(function.name);
    }

    const ParsedSource& source_;
    std::vector<ParsedSource::Call> calls_; ///< Only of code with errors.
    Outline outline_;
    // By the name of a function, so that its overloads count as one.
    std::map<std::string, Outline::Needs> own_needs_;
    std::map<std::string, std::set<std::string>> callees_;
    std::set<std::string> members_; ///< The names that stand after a `.` or `->`.
};

} // namespace

Outline read_outline(const ParsedSource& source) {
    return OutlineReader(source).read();
}

} // namespace pixelmill::front_end
