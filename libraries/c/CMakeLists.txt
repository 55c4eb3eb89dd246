# This folder is both a CMake project with the target `stapes`, and a component for ESP-IDF.

set(STAPES_SOURCES stapes.c stapes_engine.c stapes_rom.c stapes_sentence.c)
if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/stapes_story.c)
    list(APPEND STAPES_SOURCES stapes_story.c)
endif()

if(ESP_PLATFORM)
    idf_component_register(SRCS ${STAPES_SOURCES} INCLUDE_DIRS .)
    # ESP-IDF builds for debugging by default, which makes the engine far slower.
    target_compile_options(${COMPONENT_LIB} PRIVATE -O2)
    return()
endif()

cmake_minimum_required(VERSION 3.13...3.31)
project(stapes C)

add_library(stapes STATIC ${STAPES_SOURCES})
target_include_directories(stapes PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(stapes PUBLIC c_std_99)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR AND NOT CMAKE_CROSSCOMPILING)
    add_executable(stapes_stdin examples/stdin.c)
    target_link_libraries(stapes_stdin PRIVATE stapes)
endif()
