# SPDX-License-Identifier: GPL-2.0
# The tools, and the static library of every stage that they link.

CFLAGS ?= -O2 -g
include user/libraries.mk

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla
# gcc 10 gives this warning for members that a nested designated initializer leaves zero.
WARNINGS += $(if $(filter 10 10.%,$(shell $(CC) -dumpversion)),-Wno-missing-field-initializers)
USER_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPROFRING_VERSION='"$(VERSION)"' \
	-iquote user -I user/include -I uapi -iquote $(BUILD)/gen \
	-include user/base/compat.h $(WITHOUT:%=-DNO_%)
# Position-independent and hidden, so that the shared library can be made of the same objects.
USER_CFLAGS = $(USER_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -fPIC -fvisibility=hidden -fno-strict-aliasing \
	-ffunction-sections -fdata-sections -pthread $(CFLAGS)
# musl takes the size of a thread's stack from the program, and else gives only 128 KB.
USER_LDFLAGS = $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -Wl,--gc-sections -Wl,-z,stack-size=8388608

TOOLS := $(patsubst user/tools/%.c,$(BUILD)/bin/profring-%,$(wildcard $(patsubst %,user/tools/%.c,read record report)))
LIB_SOURCES := $(filter-out user/tools/% $(if $(filter NCURSES,$(WITHOUT)),%/tui/screen.c), \
	$(wildcard user/*/*.c user/*/*/*.c))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/%.o)
STAGES := $(BUILD)/libstages.a

.PHONY: tools static
tools: $(TOOLS) ## the three tools, in build/bin; needs no kernel headers

static: ## a small recorder that needs no shared library, in build/static/bin
	@$(MAKE) BUILD=$(BUILD)/static CFLAGS="$(filter-out -g,$(CFLAGS))" LDFLAGS="$(LDFLAGS) -static -s" \
		NO_LIBKDUMPFILE=1 $(BUILD)/static/bin/profring-record

$(BUILD)/%.o: %.c user/build.mk $(LIBRARIES)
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
