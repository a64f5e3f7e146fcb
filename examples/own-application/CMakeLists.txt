cmake_minimum_required(VERSION 3.16)
project(sorter CXX)

find_package(PkgConfig REQUIRED)
pkg_check_modules(tflite REQUIRED IMPORTED_TARGET tflite)

add_executable(sorter sorter.cpp)
target_compile_features(sorter PRIVATE cxx_std_17)
target_link_libraries(sorter PRIVATE PkgConfig::tflite)
