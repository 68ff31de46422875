# The native worker, and the same sources built against musl and for 32-bit x86.

file(GLOB worker_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/c/*.c worker/*.c)
file(GLOB_RECURSE worker_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/c/*.h worker/*.h)
set(empty_source ${PROJECT_SOURCE_DIR}/c/startup/empty.c)

add_library(loader INTERFACE)
target_compile_definitions(loader INTERFACE CALLCOST_LIBRARIES)
target_link_libraries(loader INTERFACE PkgConfig::FFI ${CMAKE_DL_LIBS})

# The runner has the worker's code too, for --in-process. Probes are optimized in every build type.
set(core_sources ${worker_sources})
list(FILTER core_sources EXCLUDE REGEX "/worker/main\\.c$")
add_library(worker_core STATIC ${core_sources})
target_compile_options(worker_core PRIVATE -O2)
target_link_libraries(worker_core PUBLIC loader checks Threads::Threads)

# Never sanitized: a sanitizer's own system calls would be counted.
add_executable(callcost-worker ${worker_sources})
target_compile_options(callcost-worker PRIVATE -O2)
target_link_libraries(callcost-worker PRIVATE Threads::Threads)
if(CALLCOST_STATIC_WORKER)
  target_link_options(callcost-worker PRIVATE -static)
  target_compile_definitions(runner_core PUBLIC CALLCOST_STATIC_WORKER)
else()
  target_link_libraries(callcost-worker PRIVATE loader)
  # No copy relocations, which a unikernel's loader may lack.
  target_compile_options(callcost-worker PRIVATE -fPIC)
  if(ON_LINUX)
    target_compile_options(callcost-worker PRIVATE -ftls-model=local-exec)
  else() # FreeBSD's headers reach into its C library's thread-local data
    target_compile_options(callcost-worker PRIVATE -ftls-model=initial-exec)
  endif()
  target_link_options(callcost-worker PRIVATE -pie)
endif()
set(workers callcost-worker)

# A malloc that counts, for a worker of any language that is not timed.
if(CALLCOST_LINUX)
  add_library(callcost-malloc MODULE worker/counter/counter.c)
  target_compile_options(callcost-malloc PRIVATE -O2 -ftls-model=initial-exec)
  target_link_libraries(callcost-malloc PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(callcost-malloc PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${OWN_FILES})
  list(APPEND workers callcost-malloc)
endif()
add_executable(callcost-empty-c ${empty_source})
list(APPEND workers callcost-empty-c)
set_target_properties(${workers} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${OWN_FILES}
  EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(callcost ${workers})
install(TARGETS ${workers} DESTINATION ${OWN_FOLDER})

# Adds callcost-worker-RUNTIME if the compiler command that follows can link a static program.
# Nothing is cached, so that a toolchain installed later is found.
function(add_static_worker runtime)
  set(worker ${OWN_FILES}/callcost-worker-${runtime})
  set(trial ${CMAKE_CURRENT_BINARY_DIR}/trial)
  file(WRITE ${trial}.c "#include <errno.h>\nint main(void) { return errno; }\n")
  execute_process(COMMAND ${ARGN} -static ${trial}.c -o ${trial}
    RESULT_VARIABLE failure OUTPUT_QUIET ERROR_QUIET)
  if(NOT failure EQUAL 0 OR NOT CALLCOST_EXTRA_WORKERS OR CMAKE_CROSSCOMPILING)
    file(REMOVE ${worker})
    return()
  endif()
  list(TRANSFORM DEFINITIONS PREPEND -D)
  list(TRANSFORM INCLUDES PREPEND -I)
  add_custom_command(OUTPUT ${worker}
    COMMAND ${ARGN} -std=c11 -O2 -static -s -pthread ${WARNINGS} ${DEFINITIONS} ${INCLUDES}
      "-DCALLCOST_VERSION=\"${PROJECT_VERSION}\"" "-DWORKER_RUNTIME=\"${runtime}\""
      ${worker_sources} -o ${worker}
    DEPENDS ${worker_sources} ${worker_headers}
    COMMENT "Building the ${runtime} worker"
    VERBATIM)
  add_custom_target(${runtime}_worker ALL DEPENDS ${worker})
  add_dependencies(callcost ${runtime}_worker)
  install(PROGRAMS ${worker} DESTINATION ${OWN_FOLDER})
endfunction()

# When one of these appears or goes, the next build looks for the toolchains again.
file(GLOB toolchain_signs CONFIGURE_DEPENDS
  /usr/bin/musl-gcc /usr/local/bin/musl-gcc /usr/lib32/libc.a /usr/lib/gcc/*/*/32/libgcc.a)

add_static_worker(musl musl-gcc)
if(TARGET musl_worker)
  set(empty ${OWN_FILES}/callcost-empty-musl)
  add_custom_command(OUTPUT ${empty} COMMAND musl-gcc -O2 -static -s ${empty_source} -o ${empty}
    DEPENDS ${empty_source} VERBATIM)
  add_custom_target(musl_empty ALL DEPENDS ${empty})
  add_dependencies(musl_worker musl_empty)
  install(PROGRAMS ${empty} DESTINATION ${OWN_FOLDER})

  # musl names its version nowhere but in what its loader prints.
  file(GLOB musl_loader /lib/ld-musl-${CMAKE_SYSTEM_PROCESSOR}.so.1)
  set(musl_version unknown)
  if(musl_loader)
    execute_process(COMMAND ${musl_loader} OUTPUT_QUIET ERROR_VARIABLE banner)
    if(banner MATCHES "Version ([0-9.]+)")
      set(musl_version ${CMAKE_MATCH_1})
    endif()
  endif()
  target_compile_definitions(runner_core PUBLIC CALLCOST_MUSL_VERSION="${musl_version}")
endif()

# Debian's gcc-N-multilib lacks the kernel's asm/ headers, and the 64-bit ones serve both.
if(CALLCOST_LINUX AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_static_worker(c32 ${CMAKE_C_COMPILER} -m32 -idirafter /usr/include/x86_64-linux-gnu)
endif()
