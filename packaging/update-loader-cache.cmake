# The loader looks in /usr/local/lib only through its cache.
if(CMAKE_INSTALL_PREFIX MATCHES "^/usr(/local)?/?$" AND "$ENV{DESTDIR}" STREQUAL "")
    execute_process(COMMAND /sbin/ldconfig RESULT_VARIABLE status ERROR_QUIET)
    if(NOT status EQUAL 0)
        message(STATUS "Run ldconfig as root, so that LD_PRELOAD=libreadscope.so is found")
    endif()
endif()
