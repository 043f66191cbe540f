add_library(jobfs_http STATIC libcurl.c tls.c transfers.c)
target_link_libraries(jobfs_http PUBLIC PkgConfig::UV PRIVATE jobfs_base ${CMAKE_DL_LIBS})
target_include_directories(jobfs_http PUBLIC ${CURL_INCLUDE_DIRS}) # See libcurl.h.
