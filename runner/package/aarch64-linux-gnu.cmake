# A toolchain file for Debian's gcc-aarch64-linux-gnu. The environment's ARM64_ROOT names a folder
# into which arm64 libraries were unpacked; without it, those that apt installed are used.
#
# Install gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user. Unpack the arm64 packages that
# tests/e2e/helpers/aarch64.py lists into a folder. Then, with Debian's rustc:
#
#   export ARM64_ROOT=/path/to/folder RUSTFLAGS=--sysroot=/path/to/folder/usr
#   cmake -S . -B build-arm64 --toolchain runner/package/aarch64-linux-gnu.cmake
#   cmake --build build-arm64 --parallel
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CALLCOST_RUST_TARGET aarch64-unknown-linux-gnu CACHE STRING "")

set(ARM64_ROOT "$ENV{ARM64_ROOT}" CACHE PATH "Where the arm64 libraries are")
set(libraries ${ARM64_ROOT}/usr/lib/aarch64-linux-gnu)
set(all_libraries ${libraries}:${ARM64_ROOT}/lib/aarch64-linux-gnu)
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${ARM64_ROOT}")
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig)
set(CMAKE_C_FLAGS_INIT
  "-idirafter ${ARM64_ROOT}/usr/include -idirafter ${ARM64_ROOT}/usr/include/aarch64-linux-gnu")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${all_libraries}")
set(CMAKE_LIBRARY_PATH ${libraries})

find_program(QEMU qemu-aarch64)
if(QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR
    ${QEMU} -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=${all_libraries})
endif()
