# Libraries that are loaded at the first call of one of their functions, and not at the program's start.
#
# FFmpeg's libraries bring along some 200 others, and loading them all takes longer than many commands do. The
# linkers for Linux have no option for this, so each function gets a stub of three instructions, which
# pipeline/core/delay_load.cpp completes. The stubs are for x86-64; elsewhere the libraries are linked as usual.

# Sets `result` to the source of the stubs for the shared library `file`.
function(delay_load_stubs result file)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
    set(soname ${CMAKE_MATCH_1})
    execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${file} OUTPUT_VARIABLE symbols
        COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL " T [A-Za-z][A-Za-z0-9_]*" functions "${symbols}")
    list(TRANSFORM functions REPLACE "^ T " "")
    list(REMOVE_DUPLICATES functions)
    list(JOIN functions ", " functions)
    set(template_file ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/delay_load_stubs.cpp.in)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${template_file})
    file(READ ${template_file} template)
    string(CONFIGURE "${template}" source @ONLY)
    set(${result} "${source}" PARENT_SCOPE)
endfunction()

# Notes the Debian package that holds `file`, since dpkg-shlibdeps sees only libraries that are linked as usual.
function(add_package_dependency file)
    file(REAL_PATH ${file} file)
    execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner ERROR_QUIET)
    if(owner MATCHES "^([^:]+):")
        execute_process(COMMAND dpkg-query --show "--showformat=\${Package} (>= \${Version})" ${CMAKE_MATCH_1}
            OUTPUT_VARIABLE dependency)
        string(REGEX REPLACE "-[^- ]+\\)$" ")" dependency "${dependency}") # Any revision of that version will do.
        set_property(GLOBAL APPEND PROPERTY delay_loaded_packages "${dependency}")
    endif()
endfunction()

# Makes the target `name` for these pkg-config modules. Their variables cannot be used, only their functions.
function(add_delay_loaded name)
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${ARGN})
    if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
        add_library(${name} ALIAS PkgConfig::${name})
        return()
    endif()

    add_library(${name} STATIC)
    set_target_properties(${name} PROPERTIES UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON)
    foreach(library IN LISTS ${name}_LINK_LIBRARIES)
        cmake_path(GET library STEM stem)
        delay_load_stubs(source ${library})
        file(CONFIGURE OUTPUT stubs/${name}/${stem}.cpp CONTENT "${source}" @ONLY)
        target_sources(${name} PRIVATE ${PROJECT_BINARY_DIR}/stubs/${name}/${stem}.cpp)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library})
        add_package_dependency(${library})
    endforeach()
    # The libraries follow the stubs on the linker's command line, which then leaves them out but keeps their folder
    # in the run path.
    target_link_libraries(${name} PUBLIC PkgConfig::${name} PRIVATE core ${CMAKE_DL_LIBS})
    target_link_options(${name} INTERFACE LINKER:--as-needed)
endfunction()
