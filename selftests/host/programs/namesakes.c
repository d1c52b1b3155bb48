// SPDX-License-Identifier: GPL-2.0
/* Two functions, which a test gives one name with objcopy. */
static volatile long sink;

static __attribute__((noinline)) void work(void)
{
	sink += 1; /* the first */
}

static __attribute__((noinline)) void twin(void)
{
	sink *= 3; /* the second */
}

int main(void)
{
	work();
	twin();
}
