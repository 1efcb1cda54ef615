vastcdc_library(http vastcdc_base OpenSSL::SSL ${CPPREST})
# Without this, cpprestsdk defines a macro named U, which breaks fmt.
target_compile_definitions(${library} PRIVATE _TURN_OFF_PLATFORM_STRING)
