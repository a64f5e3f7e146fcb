# A stand-in for Tengine Lite, and no evidence that Tengine works.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)
set(CMAKE_CXX_COMPILER arm-linux-gnueabihf-g++)
set(TENGINE_TOOLCHAIN_FLAG -march=armv7-a -mfloat-abi=hard -mfpu=neon-vfpv4)
