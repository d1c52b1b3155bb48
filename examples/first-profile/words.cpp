// SPDX-License-Identifier: GPL-2.0
/* Counts distinct words the slow way, for Documentation/first-profile.md. */
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

__attribute__((noinline)) bool seen_before(const std::vector<std::string> &seen,
					   const std::string &word)
{
	return std::find(seen.begin(), seen.end(), word) != seen.end();
}

int main()
{
	std::vector<std::string> seen;

	for (int i = 0; i < 40000; i++) {
		std::string word = std::to_string(i * 7919 % 20011);

		if (!seen_before(seen, word))
			seen.push_back(word);
	}
	std::printf("%zu words\n", seen.size());
}
