# SPDX-License-Identifier: GPL-2.0
include $(src)/module/producer.mk
ccflags-y += -std=gnu11 -Wno-declaration-after-statement

# "make clean" reads no configuration, and so has no CONFIG_MODULES.
profring-needs := PERF_EVENTS TRACEPOINTS STACKTRACE GLOB $(if $(CONFIG_PREEMPTION),TASKS_RCU)
profring-lacks := $(strip $(foreach name,$(profring-needs),$(if $(CONFIG_$(name)),,CONFIG_$(name))))
ifneq ($(and $(CONFIG_MODULES),$(profring-lacks)),)
$(error profring.ko needs a kernel with $(profring-lacks); turn on CONFIG_PERF_EVENTS and \
	CONFIG_ENABLE_DEFAULT_TRACERS, which selects the rest)
endif

obj-m := profring.o
profring-y := $(addprefix module/, main.o device.o mapping.o marker.o \
	producer.o registry.o site.o format.o message.o text.o \
	tracepoint.o kernel_tracepoints.o threads.o \
	printk.o printk_lines.o printk_query.o \
	session.o source.o pattern.o counter.o permission.o filter.o \
	output.o stage.o sample.o stack.o writer.o loss.o clock.o ring.o \
	overwrite.o snapshot.o blackbox.o catalog.o oops.o describe.o)
profring-y += $(addprefix module/, addresses.o box_counter.o globs.o hook.o identity.o incident.o kmsg.o mirror.o \
	reserved.o save.o comms.o tracefs.o walk.o watch.o)

include $(src)/module/features.mk
