add_library(checks INTERFACE)
if(CALLCOST_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(checks INTERFACE ${sanitizers} -fno-omit-frame-pointer -UNDEBUG)
  target_link_options(checks INTERFACE ${sanitizers})
endif()
if(CALLCOST_FUZZ)
  target_compile_options(checks INTERFACE -fsanitize=fuzzer-no-link)
endif()

set(modules glib-2.0>=2.68 jansson yaml-0.1 hwloc)
if(CALLCOST_LINUX)
  list(APPEND modules libseccomp libdw libelf)
endif()
pkg_check_modules(RUNNER_LIBS REQUIRED IMPORTED_TARGET GLOBAL ${modules})
pkg_check_modules(FFI REQUIRED IMPORTED_TARGET GLOBAL libffi)

set(parts base catalog cli compare compile count findings gate machine measure render report
  stack trace versus guests)
list(TRANSFORM parts APPEND "/*.c")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${parts})
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(runner_core OBJECT ${sources})
target_link_libraries(runner_core PUBLIC worker_core PkgConfig::RUNNER_LIBS m)
if(CALLCOST_LINUX)
  find_library(IBERTY iberty REQUIRED) # it demangles the names of both C++ and Rust
  target_link_libraries(runner_core PUBLIC ${IBERTY})
endif()
if(CALLCOST_LINUX AND CALLCOST_ZYDIS AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_library(ZYDIS Zydis) # it has no pkg-config module
  find_path(ZYDIS_HEADERS Zydis/Disassembler.h) # which came with version 4
  if(NOT ZYDIS OR NOT ZYDIS_HEADERS)
    message(FATAL_ERROR "Zydis 4 is missing (libzydis-dev on Debian). "
      "-DCALLCOST_ZYDIS=OFF builds without it, but then stacks end in musl, and work in Node's "
      "thread pool lacks the line that asked for it.")
  endif()
  target_link_libraries(runner_core PUBLIC ${ZYDIS})
  target_include_directories(runner_core SYSTEM PUBLIC ${ZYDIS_HEADERS})
  target_compile_definitions(runner_core PUBLIC CALLCOST_ZYDIS)
endif()

# The HTML page's style and script are compiled in, as the bytes of an array's initialiser.
file(GLOB page_files CONFIGURE_DEPENDS render/page/*.css render/page/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(page_file IN LISTS page_files)
  get_filename_component(name ${page_file} NAME)
  file(READ ${page_file} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1,\n" bytes "${digits}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "${bytes}")
endforeach()
target_include_directories(runner_core PUBLIC ${PROJECT_BINARY_DIR})

add_executable(callcost cli/main.c)
target_link_libraries(callcost PRIVATE runner_core)
set_target_properties(callcost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS callcost DESTINATION bin)

include(worker/workers.cmake)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/guests ${OWN_FILES}/guests SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/c/include ${OWN_FILES}/include SYMBOLIC)
install(DIRECTORY guests ${PROJECT_SOURCE_DIR}/c/include DESTINATION ${OWN_FOLDER}
  PATTERN __pycache__ EXCLUDE PATTERN ".*" EXCLUDE
  REGEX "/guests/(c|cpp|rust)/compile$" EXCLUDE)

add_subdirectory(package)
