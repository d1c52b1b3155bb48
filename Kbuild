# SPDX-License-Identifier: GPL-2.0
ccflags-y := -I$(src)/module/include -I$(src)/uapi
ccflags-y += -std=gnu11 -Wno-declaration-after-statement

obj-m := profring.o
profring-y := $(addprefix module/, main.o device.o mapping.o session.o source.o registry.o format.o \
	counter.o output.o sample.o stack.o filter.o overwrite.o loss.o writer.o clock.o ring.o)

include $(src)/module/features.mk
