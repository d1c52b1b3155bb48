// SPDX-License-Identifier: GPL-2.0
#include "burn.h"

namespace shapes
{
static inline __attribute__((always_inline)) void innermost()
{
	BURN();
}

template <typename T> struct Box {
	__attribute__((always_inline)) void middle()
	{
		innermost();
	}

	__attribute__((noinline)) void outer(T, const char *)
	{
		middle();
	}
};
} // namespace shapes

int main()
{
	shapes::Box<int>().outer(1, "");
}
