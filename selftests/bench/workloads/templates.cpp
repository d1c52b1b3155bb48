// SPDX-License-Identifier: GPL-2.0
/*
 * A large C++ program from a small source: much inlined library code, with debug information.
 * Compile it once for each UNIT, and once without for main(), which takes a number of seconds.
 */
#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

extern std::vector<size_t (*)(std::mt19937 &)> &jobs();

#ifdef UNIT
template <int N> struct item {
	unsigned long key;
	std::string name;
};

template <int N> static size_t job(std::mt19937 &random)
{
	std::unordered_map<std::string, item<N>> by_name;
	std::map<unsigned long, item<N>> by_key;
	std::vector<item<N>> items;

	for (int i = 0; i < 500; i++)
		items.push_back({ random() % (100 + N), std::to_string(random()) });
	std::stable_sort(items.begin(), items.end(),
			 [](auto &a, auto &b) { return a.key < b.key; });
	for (auto &each : items)
		by_key[each.key] = by_name[each.name] = each;
	return by_key.size() + by_name.size();
}

template <int... N> static bool add_jobs(std::integer_sequence<int, N...>)
{
	(jobs().push_back(job<100 * UNIT + N>), ...);
	return true;
}

static bool added = add_jobs(std::make_integer_sequence<int, 16>());
#else
std::vector<size_t (*)(std::mt19937 &)> &jobs()
{
	static std::vector<size_t (*)(std::mt19937 &)> all;

	return all;
}

int main(int, char **argv)
{
	auto end = std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(argv[1]));
	std::mt19937 random;
	size_t sum = 0;

	while (std::chrono::steady_clock::now() < end)
		sum += jobs()[random() % jobs().size()](random);
	return !sum;
}
#endif
