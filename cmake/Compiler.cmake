# pipeline/compiler: the helper program pixelmill-compiler, which alone links Clang and glslang, and the library that runs it.
include(GNUInstallDirs)

# Clang's own CMake package needs the C language and every LLVM tool, so its two libraries are looked up directly.
file(GLOB llvm_prefixes /usr/lib/llvm-*)
list(SORT llvm_prefixes COMPARE NATURAL ORDER DESCENDING)
find_path(CLANG_INCLUDE_DIR clang/Tooling/Tooling.h PATHS ${llvm_prefixes} PATH_SUFFIXES include REQUIRED)
cmake_path(GET CLANG_INCLUDE_DIR PARENT_PATH llvm_prefix)
find_library(CLANG_LIBRARY clang-cpp HINTS ${llvm_prefix} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_LIBRARY LLVM HINTS ${llvm_prefix} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH REQUIRED)
file(GLOB clang_resources ${llvm_prefix}/lib*/clang/*)
find_path(CLANG_RESOURCE_DIR include/opencl-c-base.h HINTS ${clang_resources} NO_DEFAULT_PATH REQUIRED)

find_package(SPIRV-Headers REQUIRED CONFIG)
find_package(SPIRV-Tools REQUIRED CONFIG)
find_package(SPIRV-Tools-opt REQUIRED CONFIG)
find_package(glslang REQUIRED CONFIG)

set(compiler_folder ${PROJECT_SOURCE_DIR}/pipeline/compiler)
file(GLOB compiler_sources CONFIGURE_DEPENDS ${compiler_folder}/*.[ch]pp)
file(GLOB front_end_sources CONFIGURE_DEPENDS ${compiler_folder}/front_end/*.[ch]pp)
file(GLOB vectoriser_sources CONFIGURE_DEPENDS ${compiler_folder}/vectoriser/*.[ch]pp)
file(GLOB glsl_sources CONFIGURE_DEPENDS ${compiler_folder}/glsl/*.[ch]pp)

set(compiler_version ${PROJECT_BINARY_DIR}/embedded/compiler_version.cpp)
add_custom_command(OUTPUT ${compiler_version}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${compiler_folder} -DFUNCTION=compiler_version -DOUTPUT=${compiler_version}
            -P ${PROJECT_SOURCE_DIR}/cmake/Digest.cmake
    DEPENDS ${compiler_sources} ${front_end_sources} ${vectoriser_sources} ${glsl_sources}
    COMMENT "Taking a digest of the compiler")
set_source_files_properties(${compiler_version} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

list(REMOVE_ITEM compiler_sources ${compiler_folder}/main.cpp)
add_library(compiler STATIC ${compiler_sources} ${compiler_version})
file(RELATIVE_PATH libexec_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
target_compile_definitions(compiler PRIVATE PIXELMILL_LIBEXEC_FROM_BIN="${libexec_from_bin}")
target_link_libraries(compiler PRIVATE core nlohmann_json::nlohmann_json)

# The files that include Clang's headers are always compiled as one. Optimising them would take long and gain
# nothing, since the time is spent inside Clang's library.
list(REMOVE_ITEM vectoriser_sources ${compiler_folder}/vectoriser/front_end.cpp)
add_library(front_end OBJECT ${front_end_sources} ${compiler_folder}/vectoriser/front_end.cpp)
set_target_properties(front_end PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(front_end PRIVATE -O0 -fno-sanitize=all)
target_compile_definitions(front_end PRIVATE PIXELMILL_CLANG_RESOURCES="${CLANG_RESOURCE_DIR}")
target_include_directories(front_end SYSTEM PRIVATE ${CLANG_INCLUDE_DIR})
target_link_libraries(front_end PRIVATE core)

# glslang's headers bring a copy of SPIR-V's own, so the file that includes them is compiled alone. glslang has no
# run-time type information, which the sanitizer's check of virtual calls would need.
add_library(glsl OBJECT ${glsl_sources})
set_source_files_properties(${compiler_folder}/glsl/spirv.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS -fno-sanitize=vptr)
target_compile_definitions(glsl PRIVATE SPV_ENABLE_UTILITY_CODE)
target_link_libraries(glsl PRIVATE core glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits
    SPIRV-Tools-opt SPIRV-Headers::SPIRV-Headers)

add_executable(pixelmill-compiler ${compiler_folder}/main.cpp ${vectoriser_sources})
target_link_libraries(pixelmill-compiler PRIVATE front_end glsl compiler core ${CLANG_LIBRARY} ${LLVM_LIBRARY})
set_target_properties(pixelmill-compiler PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# The files under kernels/, and the outlines of the built-in filters among them. The compiler's answers are cached
# in the build folder, so only the filters that have changed are parsed again.
add_library(kernels STATIC)
embed_folder(kernels kernel_files kernels)
target_link_libraries(kernels PRIVATE core)

set(parse_folder ${PROJECT_SOURCE_DIR}/pipeline/filter/parse)
add_executable(outline_built_ins ${parse_folder}/outline_built_ins/main.cpp
    ${parse_folder}/compiler_cache.cpp ${parse_folder}/directives.cpp ${parse_folder}/source_text.cpp)
target_link_libraries(outline_built_ins PRIVATE kernels compiler compute core)

set(built_in_outlines ${PROJECT_BINARY_DIR}/embedded/built_in_outlines.cpp)
add_custom_command(OUTPUT ${built_in_outlines}
    COMMAND ${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/outline-cache
            $<TARGET_FILE:outline_built_ins> ${built_in_outlines}
    DEPENDS outline_built_ins pixelmill-compiler
    COMMENT "Parsing the built-in filters")
add_library(outlines STATIC ${built_in_outlines})
set_target_properties(outlines PROPERTIES UNITY_BUILD OFF)
target_link_libraries(outlines PRIVATE core)
