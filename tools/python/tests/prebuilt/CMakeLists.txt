# Stands in for the project while wheel.sh packs a wheel: it installs what BUILD has compiled already.
cmake_minimum_required(VERSION 3.22)
project(prebuilt LANGUAGES NONE)

add_custom_target(python_package)
install(SCRIPT "${BUILD}/tools/python/cmake_install.cmake" COMPONENT python)
