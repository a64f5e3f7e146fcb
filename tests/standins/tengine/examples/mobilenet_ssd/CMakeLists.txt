# A stand-in for tests, and no evidence that Tengine works.
cmake_minimum_required(VERSION 2.8)
project(standin CXX)
add_executable(MSSD mssd.cpp ../common/common.cpp)
target_include_directories(MSSD PRIVATE ../common ${TENGINE_DIR}/install/include)
target_link_libraries(MSSD -L${TENGINE_DIR}/install/lib tengine hclcpu)
