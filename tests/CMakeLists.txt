find_package(Catch2 REQUIRED)

# The scalar references are small; compile time matters more than their speed.
add_compile_options(-O0)

add_layer(test_support support)
target_sources(test_support PRIVATE support/main.cpp)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(test_support PUBLIC
    PIXELMILL_PROGRAM="$<TARGET_FILE:pixelmill>" PIXELMILL_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    PIXELMILL_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC core Catch2::Catch2 nlohmann_json::nlohmann_json)

# Each folder is one program, and each of its files one CTest test, which Catch2 selects by file name.
function(add_test_folder folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE test_support ${ARGN})
    list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_test(NAME ${folder}/${name} COMMAND ${folder}_tests -\# "[#${name}]")
        set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "No tests ran"
            SKIP_RETURN_CODE 77)
    endforeach()
endfunction()

add_test_folder(core)
add_test_folder(compute compute opencl)
add_test_folder(filter filter compute av)
add_test_folder(stream jobs stream av filter compute)
add_test_folder(config config)
add_test_folder(daemon daemon live config)
add_test_folder(cli)
add_test_folder(jobs)
add_test_folder(av av libav)

# The vectoriser's loads and stores differ between instruction sets. PoCL can be told to compile for an older CPU.
file(STRINGS /proc/cpuinfo avx2_flags REGEX " avx2 " LIMIT_COUNT 1)
if(avx2_flags)
    add_test(NAME filter/vectoriser_avx2 COMMAND filter_tests
        "random kernels*,vectorised buffer*,a vectorised kernel*,vectorised atomics*,vectorised kernels load*")
    set_tests_properties(filter/vectoriser_avx2 PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
        ENVIRONMENT "POCL_LLVM_CPU_NAME=haswell;POCL_KERNELLIB_NAME=avx2;PIXELMILL_KERNEL_SEEDS=11-15")
endif()

# A library that tests preload in place of a driver. The programs that the daemon starts load it too, so it is
# built without a sanitizer.
function(add_stand_in name)
    add_library(${name}_stand_in MODULE stand_ins/${name}_stand_in.cpp)
    set_target_properties(${name}_stand_in PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_compile_options(${name}_stand_in PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
    target_link_options(${name}_stand_in PRIVATE -fno-sanitize=all)
    target_link_libraries(${name}_stand_in PRIVATE ${ARGN})
    add_dependencies(test_support ${name}_stand_in)
endfunction()

add_stand_in(opencl opencl)
add_stand_in(v4l2)
add_stand_in(v4l2_encoder PkgConfig::libav)

# The daemon is tested from outside, in Python. The system's own is the one that has NumPy.
find_program(PIXELMILL_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB python_tests CONFIGURE_DEPENDS daemon/*_test.py console/*_test.py)
set(python_path ${CMAKE_CURRENT_SOURCE_DIR}/daemon)
if(PIXELMILL_PYTHON_MODULE)
    file(GLOB module_tests CONFIGURE_DEPENDS python/*_test.py)
    list(APPEND python_tests ${module_tests})
    string(APPEND python_path :${PROJECT_BINARY_DIR}/python)
endif()
foreach(source IN LISTS python_tests)
    cmake_path(GET source STEM name)
    cmake_path(GET source PARENT_PATH path)
    cmake_path(GET path FILENAME folder)
    add_test(NAME ${folder}/${name} COMMAND ${PIXELMILL_PYTHON} -B -m unittest -v ${name} WORKING_DIRECTORY ${path})
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "\nOK \\(skipped="
        ENVIRONMENT "PIXELMILL_PROGRAM=$<TARGET_FILE:pixelmill>;PYTHONPATH=${python_path}")
endforeach()

add_test(NAME docs/filters
    COMMAND ${PIXELMILL_PYTHON} ${PROJECT_SOURCE_DIR}/docs/make_filters.py $<TARGET_FILE:pixelmill> --check)

add_executable(ring_bench bench/ring.cpp)
target_link_libraries(ring_bench PRIVATE core filter compute opencl)
