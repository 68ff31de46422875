# What is installed beside the programs, and the packages that hold it all.

# The manual page is made by running callcost, which a cross build can do only in an emulator.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(manual ${PROJECT_BINARY_DIR}/callcost.1)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  string(TIMESTAMP DATE %Y-%m-%d UTC)
  configure_file(callcost.1.in template.1 @ONLY)
  add_custom_command(OUTPUT ${manual}
    COMMAND ${CMAKE_COMMAND} -E env CALLCOST=$<TARGET_FILE:callcost> CALLCOST_EMULATOR=${emulator}
      awk -f ${CMAKE_CURRENT_SOURCE_DIR}/manual.awk template.1 > filled.1
    COMMAND ${CMAKE_COMMAND} -E rename filled.1 ${manual}
    DEPENDS callcost manual.awk ${CMAKE_CURRENT_BINARY_DIR}/template.1
    COMMENT "Writing the manual page"
    VERBATIM)
  add_custom_target(manual ALL DEPENDS ${manual})
  install(FILES ${manual} DESTINATION share/man/man1)
endif()

# The GitHub action's script, for other CI systems.
configure_file(${PROJECT_SOURCE_DIR}/.github/actions/callcost/fetch.sh
  ${PROJECT_BINARY_DIR}/callcost-fetch COPYONLY)
install(PROGRAMS ${PROJECT_BINARY_DIR}/callcost-fetch DESTINATION bin)

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME callcost)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/c/include/ DESTINATION include)
install(FILES ${PROJECT_SOURCE_DIR}/docs/report.schema.json DESTINATION share/callcost)
# The pages link to each other and to the results, so they keep their places.
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/callcost)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/results
  DESTINATION share/doc/callcost
  REGEX "/results/(make[^/]*|quotes\\.py|__pycache__)$" EXCLUDE)

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
string(TOLOWER callcost-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}
  CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CONTACT "The callcost project")
set(CPACK_PACKAGE_VENDOR "The callcost project")
set(CPACK_PACKAGE_DESCRIPTION
  "callcost times small calls in C, C++, Rust, Go, Python, Node, Java, Ruby and PHP, and
shows beside each time the system calls that the call was seen to make.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "gcc, g++, libc6-dev, cargo, golang-go, python3, nodejs, default-jdk-headless, ruby, php-cli")
include(CPack)
