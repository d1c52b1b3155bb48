# SPDX-License-Identifier: GPL-2.0
ccflags-y := -I$(src)/module/include -I$(src)/uapi

obj-m := profring.o
profring-y := $(addprefix module/, main.o device.o mapping.o session.o source.o registry.o format.o \
	counter.o output.o sample.o stack.o filter.o overwrite.o loss.o writer.o clock.o ring.o)
