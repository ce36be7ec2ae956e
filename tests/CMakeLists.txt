# Only the `fuzz` preset can link it.
add_executable(fuzz_readers EXCLUDE_FROM_ALL fuzz/readers.c)
target_link_libraries(fuzz_readers PRIVATE io_job)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "sandlot: cmocka was not found, so the tests are not built")
  return()
endif()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE io_job kernels PkgConfig::CMOCKA m)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Law I5: the program with a float32 cell lookup, which the invariance tests must catch.
add_executable(sandlot_float_lookup ../src/cli/main.c float_lookup.c ../src/kernels/backend/no_cuda.c)
target_compile_options(sandlot_float_lookup PRIVATE -Og -fno-inline -DQUICK_BUILD -Wno-uninitialized) # to build quickly
target_link_libraries(sandlot_float_lookup PRIVATE bench cli cpu_league simd OpenMP::OpenMP_C)

# The program with a stand-in for the GPU, which runs each pass with a team of fibres.
add_executable(sandlot_teams ../src/cli/main.c teams/backend.c)
target_compile_definitions(sandlot_teams PRIVATE TEAM_HEADER="tests/teams/fibres.h")
target_compile_options(sandlot_teams PRIVATE -Og)
target_link_libraries(sandlot_teams PRIVATE bench cli cpu_backend OpenMP::OpenMP_C)

add_executable(memory_budget memory_budget.c)
target_link_libraries(memory_budget PRIVATE cluster cpu_backend)

# The engine again, with one more material. It takes portable SIMD code and little optimising, to build quickly.
file(GLOB_RECURSE engine CONFIGURE_DEPENDS ../src/model/*.c ../src/batch/*.c ../src/io/job/*.c ../src/kernels/*.c)
list(FILTER engine EXCLUDE REGEX "/(model/mesh/.*|no_cuda\\.c)$")
add_library(extended_engine OBJECT ${engine})
set_target_properties(extended_engine PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or clang-tidy reads them twice
target_include_directories(extended_engine SYSTEM PRIVATE ${UDUNITS_INCLUDE_DIR})
target_compile_definitions(extended_engine PRIVATE BUILDS_MODELS SIMD_PASSES=portable_passes
                           avx2_passes=portable_passes avx512_passes=portable_passes)
target_compile_options(extended_engine PRIVATE -Og -fno-inline -DQUICK_BUILD -Wno-uninitialized)
target_link_libraries(extended_engine PUBLIC io_urdf io_mesh PkgConfig::YAML Iconv::Iconv ${UDUNITS_LIBRARY} OpenMP::OpenMP_C)
add_executable(test_new_material new_material/test_new_material.c)
target_link_libraries(test_new_material PRIVATE extended_engine PkgConfig::CMOCKA m)
foreach(target extended_engine test_new_material)
  target_include_directories(${target} BEFORE PRIVATE new_material)
endforeach()
add_test(NAME test_new_material COMMAND test_new_material)
