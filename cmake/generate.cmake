# Sources made at configure time: the version and, as C strings, the example jobs for `sandlot bench` and the
# causes of faults for `sandlot check`.

execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE SANDLOT_COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT SANDLOT_COMMIT)
  set(SANDLOT_COMMIT unknown)
endif()
configure_file(src/base/version.c.in generated/version.c @ONLY)

file(GLOB history .git/logs/HEAD)
file(GLOB texts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} jobs/*.yaml jobs/validation/t1_plate.yaml)
list(APPEND texts analysis/sandlot/causes.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${history} ${texts})

foreach(text IN LISTS texts)
  file(READ ${text} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(CONFIGURE OUTPUT generated/${text}.inc CONTENT "\"@escaped@\"\n" @ONLY)
endforeach()
