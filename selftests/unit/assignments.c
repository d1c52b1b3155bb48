// SPDX-License-Identifier: GPL-2.0
/* Which functions may assign to their parameter "n". */
#include <kselftest_harness.h>

#undef ARRAY_SIZE
#undef __printf
#include "capture/probes/assignments.h"

TEST(an_assignment_is_seen_in_each_language)
{
	static const char *const sources[] = {
		"int f(int n) { n = 1; }",
		"int f(int n)\n{\n\tif (x) {\n\t\tg();\n\t}\n\tn <<= 2;\n}",
		"int f(char *n) { return *n++; }",
		"int f(int n) { while (--n); }",
		"int f(int n) { g(x, &n); }",
		"int f(int n) { if (x) *p = 0; else n |= 1; }",
		"int f(pair n) { n.first.x += 1; }",
		"int f(int n) { std::swap(m, n); }",
		"int f(int n) { g('}', \"}\"); /* } */ n--; }",
		"Box(int n) : a{ 1 }, b{ 2 } { n = 0; }",
		"fn f<'a>(mut n: &'a str) { g(n) }",
		"func f(n int, v interface{}) { n, m = m, n }",
		/* These are cut short, or are not the function that was compiled. */
		"int f(int n) { return n;",
		"int g(int m)\n{ return n; }",
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		EXPECT_TRUE(text_may_assign(sources[i], "n"))
		TH_LOG("%s", sources[i]);
	}
}

TEST(a_use_is_no_assignment)
{
	static const char *const sources[] = {
		"int f(int n) { return n == 1 || n <= 2 || n != m & n; } int g(int n) { n = 1; }",
		"int f(int n = 3) { m = n; p->n = 1; s.n++; }",
		"int f(struct s *n) { n->a = 1; n[1] = 2; *n = 3; ++n->b; g(&n->c); }",
		"int f(int n) { // n = 1\n return g(\"n = 2\", n, m); }",
		"fn f(n: usize) -> usize { (0..n).sum() }",
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		EXPECT_FALSE(text_may_assign(sources[i], "n"))
		TH_LOG("%s", sources[i]);
	}
}

TEST_HARNESS_MAIN
