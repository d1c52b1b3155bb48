// SPDX-License-Identifier: GPL-2.0
/* Inlined calls whose parameters are stored late, and whose rare paths lie behind a throw. */
#include <map>
#include <stdexcept>
#include <string>

#define INLINED inline __attribute__((always_inline))

std::map<int, long> sums;
std::string labels;

INLINED void add(int key, long value)
{
	sums[key] += value;
}

INLINED std::string label(int key, short width)
{
	return std::to_string(key) + std::string(width, 'x');
}

__attribute__((weak)) void serve(int key, int value)
{
	if (key % 2 == 0) {
		add(key, -value);
		add(key + 1, value * 3L);
	} else if (key % 4 == 1) {
		labels += label(key, (short)value);
	} else {
		try {
			if (key > value)
				throw std::runtime_error("late");
		} catch (...) {
			labels += '!';
		}
	}
}

int main()
{
	for (int key = 0; key < 40; key++)
		serve(key, 7);
}
