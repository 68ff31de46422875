file(GLOB manifests CONFIGURE_DEPENDS Cargo.* build.rs)

find_program(CARGO cargo)
if(NOT CARGO)
  message(FATAL_ERROR "cargo was not found. Install Rust 1.63 or later, or run ./dev setup.")
endif()

set(CALLCOST_RUST_TARGET "" CACHE STRING "Rust's name for the target of a cross build")
if(CALLCOST_RUST_TARGET)
  set(cross --target ${CALLCOST_RUST_TARGET}
    --config "target.${CALLCOST_RUST_TARGET}.linker='${CMAKE_C_COMPILER}'")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "A cross build needs -DCALLCOST_RUST_TARGET=TRIPLE, such as "
    "aarch64-unknown-linux-gnu.")
endif()

set(library libcallcost_rust${CMAKE_SHARED_LIBRARY_SUFFIX})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.rs)
add_custom_command(OUTPUT ${OWN_FILES}/libcallcost_rust.so ${OWN_FILES}/callcost-empty-rust
  COMMAND ${CARGO} build --quiet --frozen --release --target-dir ${CMAKE_CURRENT_BINARY_DIR}
    ${cross}
  COMMAND ${CMAKE_COMMAND} -E copy
    ${CMAKE_CURRENT_BINARY_DIR}/${CALLCOST_RUST_TARGET}/release/${library}
    ${OWN_FILES}/libcallcost_rust.so
  COMMAND ${CMAKE_COMMAND} -E copy
    ${CMAKE_CURRENT_BINARY_DIR}/${CALLCOST_RUST_TARGET}/release/callcost-empty-rust ${OWN_FILES}
  DEPENDS ${sources} ${manifests}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Building the Rust probes"
  VERBATIM)
add_custom_target(rust_probes ALL DEPENDS ${OWN_FILES}/libcallcost_rust.so)
add_dependencies(callcost rust_probes)
install(FILES ${OWN_FILES}/libcallcost_rust.so DESTINATION ${OWN_FOLDER})
install(PROGRAMS ${OWN_FILES}/callcost-empty-rust DESTINATION ${OWN_FOLDER})
