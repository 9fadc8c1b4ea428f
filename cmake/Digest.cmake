# Script mode: writes a digest of the files under FOLDER to OUTPUT, as a C++ function named FUNCTION.
file(GLOB_RECURSE files ${FOLDER}/*)
set(digest "")
foreach(file IN LISTS files)
    file(SHA256 ${file} part)
    string(SHA256 digest "${digest}${part}")
endforeach()
file(WRITE ${OUTPUT} "#include <string_view>
namespace pixelmill {
std::string_view ${FUNCTION}() { return \"${digest}\"; }
}
")
