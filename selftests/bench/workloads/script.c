// SPDX-License-Identifier: GPL-2.0
/* Runs a short script in Duktape, which makes the same calls in every run and every build. */
#include <duktape.h>
#include <string.h>
#include <sys/mman.h>

/* The engine hashes by the address of its heap. */
#define HEAP_ADDRESS (1UL << 38)
#define HEAP_SIZE (256 << 20)
#define HEADER 16

static const char script[] =
	"var a = [], t;"
	"for (var i = 0; i < 40; i++) a.push({ k: 'x' + i * 7.5, v: [i, i / 3, null] });"
	"var s = JSON.stringify(a), b = JSON.parse(s);"
	"var r = s.replace(/x(\\d+)/g, function (m, d) { return d.toUpperCase() });"
	"function f(n) { return n < 2 ? n : f(n - 1) + f(n - 2) }"
	"try { null.x } catch (e) { t = e.message }"
	"[encodeURIComponent(r), f(10), t, parseFloat('1.25e3'), new Uint8Array(9).length,"
	" b.map(function (x) { return x.k }).join().split(',').reverse(),"
	" Duktape.enc('base64', s), CBOR.decode(CBOR.encode(a)).length].join()";

static void *reallocate(void *context, void *old, duk_size_t size)
{
	char **next = context, *block = *next + HEADER;
	size_t old_size = old ? ((size_t *)old)[-1] : 0;

	*next = block + (size + HEADER - 1) / HEADER * HEADER;
	((size_t *)block)[-1] = size;
	if (old)
		memcpy(block, old, old_size < size ? old_size : size);
	return block;
}

static void *allocate(void *context, duk_size_t size)
{
	return reallocate(context, NULL, size);
}

static void release(void *context, void *block)
{
	(void)context;
	(void)block;
}

int main(void)
{
	char *next = mmap((void *)HEAP_ADDRESS, HEAP_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	duk_context *engine;

	if (next == MAP_FAILED)
		return 1;
	engine = duk_create_heap(allocate, reallocate, release, &next, NULL);
	duk_eval_string(engine, script);
	duk_destroy_heap(engine);
	return 0;
}
