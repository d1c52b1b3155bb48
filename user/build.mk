# SPDX-License-Identifier: GPL-2.0
# The tools, and the static library of every stage that they link.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla
USER_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPROFRING_VERSION='"$(VERSION)"' \
	-iquote user -I user/include -I uapi -iquote $(BUILD)/gen
# Position-independent and hidden, so that the shared library can be made of the same objects.
USER_CFLAGS = $(USER_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -fPIC -fvisibility=hidden -fno-strict-aliasing \
	-ffunction-sections -fdata-sections -pthread $(CFLAGS)
USER_LIBS := -ldw -lelf -lzstd -llzma -lz -liberty -lm -pthread
USER_LDFLAGS = $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -Wl,--gc-sections

TOOLS := $(patsubst user/tools/%.c,$(BUILD)/bin/profring-%,$(wildcard $(patsubst %,user/tools/%.c,read record report)))
LIB_SOURCES := $(filter-out user/tools/%,$(wildcard user/*/*.c user/*/*/*.c))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o)
STAGES := $(BUILD)/libstages.a

.PHONY: tools
tools: $(TOOLS) ## the three tools, in build/bin; needs no kernel headers

$(BUILD)/%.o: %.c user/build.mk
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(USER_CFLAGS) -MMD -MP -c $< -o $@

$(STAGES): $(LIB_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

# profring-NAME is tools/NAME*.c, with whatever it needs of the tools' shared tools/cli*.c.
tool_objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard user/tools/$(1)*.c user/tools/cli*.c))
.SECONDEXPANSION:
$(TOOLS): $(BUILD)/bin/profring-%: $$(call tool_objects,$$*) $(STAGES)
	@mkdir -p $(@D)
	@echo "  LD      $@"
	@$(CC) $(USER_LDFLAGS) $^ $(USER_LIBS) -o $@

-include $(wildcard user/*/stage.mk $(BUILD)/user/*/*.d $(BUILD)/user/*/*/*.d $(BUILD)/selftests/*/*.d)
