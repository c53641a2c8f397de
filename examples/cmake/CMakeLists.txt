cmake_minimum_required(VERSION 3.20)
project(digits LANGUAGES C)

# The last word lets a cross build look outside its sysroot, where the host's nnweld is.
find_package(nnweld 0.1 REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)

add_executable(digits ../digits/main.c)
nnweld_add_model(digits ../digits/digits.onnx)
