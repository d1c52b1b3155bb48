# SPDX-License-Identifier: GPL-2.0
ccflags-y := -I$(src)/module/include -I$(src)/uapi
ccflags-y += -std=gnu11 -Wno-declaration-after-statement

obj-m := profring.o
profring-y := $(addprefix module/, main.o device.o mapping.o marker.o \
	producer.o registry.o site.o format.o message.o text.o \
	session.o source.o pattern.o counter.o permission.o filter.o \
	output.o stage.o sample.o stack.o writer.o loss.o clock.o ring.o \
	overwrite.o snapshot.o blackbox.o catalog.o oops.o describe.o)

include $(src)/module/features.mk
