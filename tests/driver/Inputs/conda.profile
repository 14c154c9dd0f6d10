TOP                = $(_HERE_)/../$(_TARGET_DIR_)
CICC_PATH          = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH              += $(TOP)/bin:$(CICC_PATH):$(TOP)/../../bin:
INCLUDES          += "-I$(TOP)/include" $(_SPACE_)
