pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone>=4)
target_link_libraries(readscope_analyzer PUBLIC PkgConfig::CAPSTONE)
