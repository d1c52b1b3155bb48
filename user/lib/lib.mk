# SPDX-License-Identifier: GPL-2.0
# libprofring: the public calls in user/lib, with as much of the stages as they reach.

SONAME := libprofring.so.0
OBJCOPY ?= objcopy
PUBLIC_OBJECTS := $(filter $(BUILD)/user/lib/%,$(LIB_OBJECTS))

.PHONY: lib
lib: $(BUILD)/lib/libprofring.a $(BUILD)/lib/libprofring.so.$(VERSION) ## libprofring, shared and static, in build/lib

$(BUILD)/lib/libprofring.so.$(VERSION): $(PUBLIC_OBJECTS) $(STAGES) user/lib/libprofring.map
	@mkdir -p $(@D)
	@echo "  LD      $@"
	@$(CC) $(USER_LDFLAGS) -shared -Wl,-z,defs -Wl,-soname,$(SONAME) \
		-Wl,--version-script=$(filter %.map,$^) $(filter-out %.map,$^) $(USER_LIBS) -o $@
	@ln -sf $(@F) $(@D)/$(SONAME)
	@ln -sf $(SONAME) $(@D)/libprofring.so

# One object whose other symbols are local, so that none of our names can meet a program's own.
$(BUILD)/lib/libprofring.a: $(PUBLIC_OBJECTS) $(STAGES)
	@mkdir -p $(@D)
	@echo "  AR      $@"
	@$(CC) -r -nostdlib $^ -liberty -o $(@:.a=.o)
	@$(OBJCOPY) --wildcard --keep-global-symbol='profring_*' $(@:.a=.o)
	@rm -f $@
	@$(AR) rcs $@ $(@:.a=.o)
